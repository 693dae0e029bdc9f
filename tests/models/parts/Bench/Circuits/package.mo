within Bench;
package Circuits
  connector Pin
    Voltage v;
    flow Real i;
  end Pin;

  partial model OnePort
    Pin p, n;
    Voltage v = p.v - n.v;
    Real i = p.i;
  equation
    p.i + n.i = 0;
  end OnePort;

  model Ground
    Pin p(v = 0);
  end Ground;

  model Source
    extends OnePort;
    parameter Voltage V = 1;
  equation
    v = V;
  end Source;

  model Capacitor
    extends OnePort(v(start = 0, fixed = true));
    parameter Real C = 1;
  equation
    C * der(v) = i;
  end Capacitor;
end Circuits;
