package ModelicaServices "What the specification leaves to each tool"
  package ExternalReferences
    function loadResource
      input String uri;
      output String path;
    end loadResource;
  end ExternalReferences;

  package Animation
    model Shape
      parameter String shapeType = "box";
      input Adapters.Orientation R;
      input Real r[3], r_shape[3] = zeros(3), lengthDirection[3] = {1, 0, 0}, widthDirection[3] = {0, 1, 0};
      input Real length, width = 0.1, height = 0.1, extra = 0, color[3] = {255, 0, 0}, specularCoefficient = 0.7;
    end Shape;
  end Animation;
end ModelicaServices;
