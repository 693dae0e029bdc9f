package Adapters "Joins the multibody frames of Modelica and of Dyad"
  record Orientation "As the Modelica Standard Library has it"
    Real T[3, 3] "Takes world coordinates to the frame's";
    Real w[3](each unit = "rad/s") "Angular velocity, in the frame's axes";

    function equalityConstraint "The small turn from one orientation to the other, which closes a loop"
      input Orientation R1;
      input Orientation R2;
      output Real residue[3];
    protected
      Real turn[3, 3] = R2.T * transpose(R1.T);
    algorithm
      residue := {turn[2, 3] - turn[3, 2], turn[3, 1] - turn[1, 3], turn[1, 2] - turn[2, 1]} /
        (1 + turn[1, 1] + turn[2, 2] + turn[3, 3]);
    end equalityConstraint;
  end Orientation;

  connector Frame "Fits the frames of Modelica.Mechanics.MultiBody"
    Real r_0[3](each unit = "m") "Position of the origin, in world axes";
    Orientation R;
    flow Real f[3](each unit = "N") "Force on the component, in the frame's axes";
    flow Real t[3](each unit = "N.m") "Torque on the component, in the frame's axes";
  end Frame;

  connector Frame3D "Fits Dyad's Frame3D"
    Real r_0[3](each unit = "m") "Position of the origin, in world axes";
    Real R[3, 3] "Takes world coordinates to the frame's";
    flow Real f[3](each unit = "N") "Force on the component, in the frame's axes";
    flow Real tau[3](each unit = "N.m") "Torque on the component, in the frame's axes";
  end Frame3D;

  model FrameToDyad "Fixes Dyad's parts to a frame that Modelica's parts carry"
    Frame frame "Modelica's side";
    Frame3D frame3d "Dyad's side";
  equation
    frame3d.r_0 = frame.r_0;
    frame3d.R = frame.R.T;
    frame.f + frame3d.f = zeros(3);
    frame.t + frame3d.tau = zeros(3);
  end FrameToDyad;

  model FrameFromDyad "Fixes Modelica's parts to a frame that Dyad's parts carry"
    extends FrameToDyad;
  equation
    Connections.root(frame.R);
    frame.R.w = {frame.R.T[3, :] * der(frame.R.T[2, :]), frame.R.T[1, :] * der(frame.R.T[3, :]),
      frame.R.T[2, :] * der(frame.R.T[1, :])};
  end FrameFromDyad;
end Adapters;
