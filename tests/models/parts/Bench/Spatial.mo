within Bench;
package Spatial "A little multibody library, on the adapters' frame"
  model Field
    parameter Real g = 1;
  end Field;

  model Hinge "About the world's z axis, at its origin"
    Adapters.Frame frame;
    Real phi(start = 0, fixed = true), w(start = 0, fixed = true);
  equation
    Connections.root(frame.R);
    w = der(phi);
    frame.r_0 = zeros(3);
    frame.R.T = [cos(phi), sin(phi), 0; -sin(phi), cos(phi), 0; 0, 0, 1];
    frame.R.w = {0, 0, w};
    frame.t[3] = 0;
  end Hinge;

  model Bob "1 kg, at 1 m along the frame's x axis"
    outer Field field;
    Adapters.Frame frame;
    Real r[3] = frame.r_0 + frame.R.T[1, :];
    Real v[3] = der(r);
    Real spin = frame.R.w[3];
    ModelicaServices.Animation.Shape ball(shapeType = "sphere", R = frame.R, r = r, length = 0.2);
  equation
    frame.f = frame.R.T * (der(v) + {0, field.g, 0});
    frame.t = cross({1, 0, 0}, frame.f);
  end Bob;
end Spatial;
