package ModelicaServices "What the specification leaves to each tool"
  package ExternalReferences
    function loadResource
      input String uri;
      output String path;
    end loadResource;
  end ExternalReferences;
end ModelicaServices;
