// Completion queues and their channels.
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.hpp"
#include "verbs_objects.hpp"

namespace lemni::preload {
namespace {

/// Frees the request's place and gives it back its own id. False if its queue is gone or was reset.
bool retire(Context& context, ibv_wc& wc) {
  const auto found = context.queues.find(wc.wr_id >> 32);
  if (found == context.queues.end()) return false;
  WorkQueue& queue = *found->second;
  const auto index = static_cast<std::uint32_t>(wc.wr_id);
  wc.wr_id = queue.ids[index & (queue.ids.size() - 1)];
  if (queue.sends) {
    queue.retired = index + 1;
  } else {
    queue.vacant.push_back(index);
  }
  return true;
}

int poll_cq(ibv_cq* verbs, int most, ibv_wc* completions) {
  CompletionRing& ring = *cq_of(verbs).ring;
  if (ring.written == ring.read.load(std::memory_order_relaxed)) {
    // The adapter is a process too, and may be waiting for this core.
    sched_yield();
    if (++cq_of(verbs).empty_polls == 0 && !context_of(verbs->context).channel.wake())
      leave_with_the_fabric();
    return 0;
  }
  Context& context = context_of(verbs->context);
  const Locked locked(context.mutex);
  int count = 0;
  std::uint32_t read = ring.read.load(std::memory_order_relaxed);
  for (; count < most && read != ring.written; ++read) {
    completions[count] = ring.entries()[read & (verbs->cqe - 1)];
    count += retire(context, completions[count]) ? 1 : 0;
  }
  ring.read = read;
  if (ring.wants_refill != 0 && ring.wants_refill.exchange(0) != 0) {
    if (Work* work = context.next_work()) {
      *work = {Work::Kind::refill, verbs->handle};
      context.commit_work();
    }
  }
  return count;
}

int request_notice(ibv_cq* verbs, int solicited_only) {
  auto& armed = cq_of(verbs).ring->armed;
  auto expected = CompletionRing::unarmed;
  if (solicited_only != 0) {
    armed.compare_exchange_strong(expected, CompletionRing::solicited);
  } else {
    armed = CompletionRing::any;
  }
  return 0;
}

int next_poll(ibv_cq_ex* extended) {
  Cq& cq = cq_of(extended);
  if (poll_cq(ibv_cq_ex_to_cq(extended), 1, &cq.current) == 0) return ENOENT;
  extended->wr_id = cq.current.wr_id;
  extended->status = cq.current.status;
  return 0;
}

void end_poll(ibv_cq_ex* extended) { pthread_mutex_unlock(&cq_of(extended).batch); }

int start_poll(ibv_cq_ex* extended, ibv_poll_cq_attr* attributes) {
  if (attributes->comp_mask != 0) return EINVAL;
  pthread_mutex_lock(&cq_of(extended).batch);
  const int error = next_poll(extended);
  if (error != 0) end_poll(extended);
  return error;
}

void add_extended_poll_calls(ibv_cq_ex& cq) {
  cq.start_poll = start_poll;
  cq.next_poll = next_poll;
  cq.end_poll = end_poll;
  cq.read_opcode = [](ibv_cq_ex* at) { return cq_of(at).current.opcode; };
  cq.read_vendor_err = [](ibv_cq_ex* at) { return cq_of(at).current.vendor_err; };
  cq.read_byte_len = [](ibv_cq_ex* at) { return cq_of(at).current.byte_len; };
  cq.read_imm_data = [](ibv_cq_ex* at) { return cq_of(at).current.imm_data; };
  cq.read_qp_num = [](ibv_cq_ex* at) { return cq_of(at).current.qp_num; };
  cq.read_src_qp = [](ibv_cq_ex* at) { return cq_of(at).current.src_qp; };
  cq.read_wc_flags = [](ibv_cq_ex* at) { return cq_of(at).current.wc_flags; };
  cq.read_slid = [](ibv_cq_ex* at) -> std::uint32_t { return cq_of(at).current.slid; };
  cq.read_sl = [](ibv_cq_ex* at) { return cq_of(at).current.sl; };
  cq.read_dlid_path_bits = [](ibv_cq_ex* at) { return cq_of(at).current.dlid_path_bits; };
}

/// The server may have made an object whose descriptor this program has no room for.
std::nullptr_t abandon(Context& context, const Created& made, int error) {
  if (made.handle != 0) context.channel.call(Destroy{{}, made.handle});
  return none(error);
}

ibv_cq_ex* create_cq(ibv_context* verbs, ibv_cq_init_attr_ex* attributes) {
  const bool flagged = (attributes->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS) != 0;
  if ((attributes->wc_flags & ~std::uint64_t{IBV_WC_STANDARD_FLAGS}) != 0 ||
      (attributes->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS) != 0 ||
      (flagged && (attributes->flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED) != 0)) {
    return none(EOPNOTSUPP);
  }
  if (attributes->comp_vector != 0) return none(EINVAL);
  Context& context = context_of(verbs);
  Created made{};
  int memory[1];
  const CreateCq request{{},
                         attributes->cqe,
                         attributes->channel != nullptr
                             ? reinterpret_cast<CompletionChannel*>(attributes->channel)->handle
                             : 0};
  if (const int error = context.channel.call(request, made, memory))
    return abandon(context, made, error);
  auto* ring =
      static_cast<CompletionRing*>(map_shared(memory[0], CompletionRing::bytes(made.depth)));
  if (ring == nullptr) return abandon(context, made, ENOMEM);
  auto* cq = new Cq{{verbs, attributes->channel, attributes->cq_context, made.handle,
                     static_cast<int>(made.depth)},
                    ring};
  add_extended_poll_calls(cq->extended);
  context.expect_events(made.handle, cq);
  return &cq->extended;
}

}  // namespace

void add_cq_calls(verbs_context& verbs) {
  verbs.create_cq_ex = create_cq;
  verbs.context.ops.poll_cq = poll_cq;
  verbs.context.ops.req_notify_cq = request_notice;
}

LEMNI_INTERPOSE(ibv_cq*, ibv_create_cq,
                (ibv_context * context, int depth, void* cq_context, ibv_comp_channel* channel,
                 int vector)) {
  ibv_cq_init_attr_ex attributes{static_cast<std::uint32_t>(depth), cq_context, channel,
                                 static_cast<std::uint32_t>(vector)};
  return ibv_cq_ex_to_cq(create_cq(context, &attributes));
}

LEMNI_INTERPOSE(int, ibv_destroy_cq, (ibv_cq * cq)) {
  Reported events;
  if (const int error = context_of(cq->context).destroy(cq->handle, events)) return failure(error);
  await_acknowledgement(cq->mutex, cq->cond, cq->comp_events_completed, events.completion);
  await_acknowledgement(cq->mutex, cq->cond, cq->async_events_completed, events.async);
  munmap(cq_of(cq).ring, CompletionRing::bytes(cq->cqe));
  delete &cq_of(cq);
  return 0;
}

LEMNI_INTERPOSE(ibv_comp_channel*, ibv_create_comp_channel, (ibv_context * context)) {
  Created made{};
  int pipe[1];
  if (const int error = context_of(context).channel.call(CreateChannel{}, made, pipe))
    return abandon(context_of(context), made, error);
  return &(new CompletionChannel{{context, pipe[0]}, made.handle})->verbs;
}

LEMNI_INTERPOSE(int, ibv_destroy_comp_channel, (CompletionChannel * channel)) {
  if (const int error =
          context_of(channel->verbs.context).channel.call(Destroy{{}, channel->handle}))
    return failure(error);
  close(channel->verbs.fd);
  delete channel;
  return 0;
}

LEMNI_INTERPOSE(int, ibv_get_cq_event,
                (ibv_comp_channel * channel, ibv_cq** cq, void** cq_context)) {
  for (Handle handle = 0; read(channel->fd, &handle, sizeof handle) == sizeof handle;) {
    Context& context = context_of(channel->context);
    const Locked locked(context.mutex);
    const auto found = context.reported.find(handle);
    if (found == context.reported.end()) continue;
    ++found->second.completion;
    *cq = static_cast<ibv_cq*>(found->second.object);
    *cq_context = (*cq)->cq_context;
    return 0;
  }
  return -1;
}

}  // namespace lemni::preload
