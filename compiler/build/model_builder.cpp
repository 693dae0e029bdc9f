#include "compiler/build/model_builder.h"

namespace couplet::build {

void ModelBuilder::close_connections() {
  if (connections.is_closed()) return;
  connections.close();
  streams.close();
  trees.grow();
}

void ModelBuilder::finish(bool is_partial) {
  close_connections();
  start.finish();
  clocks.finish();
  parameters.evaluate();
  bounds.finish();
  contacts.finish();
  events.finish(is_partial);
}

}  // namespace couplet::build
