#pragma once

#include <memory>
#include <optional>
#include <string>

namespace couplet::sweep {

/// The processes that `mpirun` has started. MPI lives in a module of its own, which only they load.
/// A process that ends without `finish` makes `mpirun` end the others.
class Cluster {
 public:
  struct Message {
    int sender;
    std::string bytes;
  };

  virtual ~Cluster() = default;

  /// The process of rank 0 leads.
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void send(int receiver, const std::string& bytes) = 0;
  /// Empty if no message has arrived; it does not wait.
  [[nodiscard]] virtual std::optional<Message> receive() = 0;
  virtual void finish() = 0;
};

/// Null unless this process is one of several under `mpirun`. Throws `Error` if the module cannot be loaded.
[[nodiscard]] std::unique_ptr<Cluster> join_cluster();

/// The cores that this process may use, divided among the ranks that may use the same.
[[nodiscard]] std::size_t own_cores();

}  // namespace couplet::sweep

/// The entry point of the module that mpi_cluster.cpp is built into.
extern "C" couplet::sweep::Cluster* couplet_join_cluster();
