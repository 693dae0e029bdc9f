#include <mpi.h>

#include "tools/sweep/cluster.h"

namespace couplet::sweep {
namespace {

/// No result of a call is checked, since by default MPI ends all processes on any failure.
class MpiCluster final : public Cluster {
 public:
  MpiCluster() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  // A count must fit in an `int`, so a long message goes in pieces.
  void send(int receiver, const std::string& bytes) override {
    std::string_view rest = bytes;
    for (; rest.size() > piece; rest.remove_prefix(piece)) {
      MPI_Send(rest.data(), piece, MPI_BYTE, receiver, more_follows, MPI_COMM_WORLD);
    }
    MPI_Send(rest.data(), static_cast<int>(rest.size()), MPI_BYTE, receiver, last_piece, MPI_COMM_WORLD);
  }

  std::optional<Message> receive() override {
    int has_arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_arrived, &status);
    if (has_arrived == 0) return std::nullopt;
    Message message{status.MPI_SOURCE};
    while (true) {
      int count = 0;
      MPI_Get_count(&status, MPI_BYTE, &count);
      const std::size_t known = message.bytes.size();
      message.bytes.resize(known + count);
      MPI_Recv(&message.bytes[known], count, MPI_BYTE, message.sender, status.MPI_TAG, MPI_COMM_WORLD, &status);
      if (status.MPI_TAG == last_piece) return message;
      MPI_Probe(message.sender, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    }
  }

  void finish() override { MPI_Finalize(); }

 private:
  static constexpr int piece = 1 << 20;
  static constexpr int last_piece = 0;
  static constexpr int more_follows = 1;

  int rank_ = 0;
  int size_ = 1;
};

}  // namespace
}  // namespace couplet::sweep

couplet::sweep::Cluster* couplet_join_cluster() { return new couplet::sweep::MpiCluster; }
