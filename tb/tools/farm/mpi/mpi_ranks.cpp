#include <mpi.h>

#include "tb/tools/farm/ranks.hpp"

namespace lemni::tb {
namespace {

// MPI's default handler ends the job on any error, so no result needs a check.
class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  ~MpiRanks() override { MPI_Finalize(); }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int to, const std::string& text) override {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, kTag, MPI_COMM_WORLD);
  }

  std::optional<Message> receive() override {
    int waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &waiting, &status);
    if (waiting == 0) return std::nullopt;
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    Message message{status.MPI_SOURCE, std::string(length, '\0')};
    MPI_Recv(message.text.data(), length, MPI_CHAR, message.from, kTag, MPI_COMM_WORLD, &status);
    return message;
  }

 private:
  static constexpr int kTag = 0;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

extern "C" Ranks* make_ranks() { return new MpiRanks; }

}  // namespace lemni::tb
