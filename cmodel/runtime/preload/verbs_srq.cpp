// Shared receive queues.
#include "verbs_objects.hpp"

namespace lemni::preload {
namespace {

ibv_srq* create_srq(ibv_context* verbs, ibv_srq_init_attr_ex* attributes) {
  const auto has = [&](unsigned bit) { return (attributes->comp_mask & bit) != 0; };
  const ibv_srq_type type = has(IBV_SRQ_INIT_ATTR_TYPE) ? attributes->srq_type : IBV_SRQT_BASIC;
  if (type != IBV_SRQT_BASIC && type != IBV_SRQT_XRC) return none(EOPNOTSUPP);
  const bool is_xrc = type == IBV_SRQT_XRC;
  if (!has(IBV_SRQ_INIT_ATTR_PD) ||
      (is_xrc && !(has(IBV_SRQ_INIT_ATTR_XRCD) && has(IBV_SRQ_INIT_ATTR_CQ))))
    return none(EINVAL);
  Context& context = context_of(verbs);
  ibv_srq_attr& size = attributes->attr;
  Created made{};
  const CreateSrq request{{},
                          handle_of(attributes->pd),
                          is_xrc ? handle_of(attributes->xrcd) : 0,
                          is_xrc ? handle_of(attributes->cq) : 0,
                          size.max_wr,
                          size.max_sge};
  if (const int error = context.channel.call(request, made)) return none(error);
  size.max_wr = made.depth;
  size.max_sge = std::max(size.max_sge, 1U);
  auto* srq = new Srq{{verbs, attributes->srq_context, attributes->pd, made.handle},
                      made.number,
                      {.sges = size.max_sge}};
  context.open(srq->receives, made.depth);
  context.expect_events(made.handle, srq);
  return &srq->verbs;
}

}  // namespace

void add_srq_calls(verbs_context& verbs) {
  verbs.create_srq_ex = create_srq;
  verbs.get_srq_num = [](ibv_srq* srq, std::uint32_t* number) {
    *number = srq_of(srq).number;
    return 0;
  };
}

LEMNI_INTERPOSE(ibv_srq*, ibv_create_srq, (ibv_pd * pd, ibv_srq_init_attr* attributes)) {
  ibv_srq_init_attr_ex extended{attributes->srq_context, attributes->attr, IBV_SRQ_INIT_ATTR_PD,
                                IBV_SRQT_BASIC, pd};
  ibv_srq* srq = create_srq(pd->context, &extended);
  attributes->attr = extended.attr;
  return srq;
}

LEMNI_INTERPOSE(int, ibv_modify_srq, (ibv_srq * srq, ibv_srq_attr* attributes, int mask)) {
  if ((mask & ~IBV_SRQ_LIMIT) != 0) return failure(EINVAL);
  return failure(context_of(srq->context)
                     .channel.call(LimitSrq{{}, srq->handle, mask != 0, attributes->srq_limit}));
}

LEMNI_INTERPOSE(int, ibv_query_srq, (ibv_srq * srq, ibv_srq_attr* attributes)) {
  const WorkQueue& queue = srq_of(srq).receives;
  *attributes = {static_cast<std::uint32_t>(queue.ids.size()), queue.sges};
  return failure(
      context_of(srq->context).channel.call(LimitSrq{{}, srq->handle}, attributes->srq_limit));
}

LEMNI_INTERPOSE(int, ibv_destroy_srq, (ibv_srq * srq)) {
  Reported events;
  if (const int error =
          context_of(srq->context).destroy(srq->handle, events, {&srq_of(srq).receives}))
    return failure(error);
  await_acknowledgement(srq->mutex, srq->cond, srq->events_completed, events.async);
  delete &srq_of(srq);
  return 0;
}

}  // namespace lemni::preload
