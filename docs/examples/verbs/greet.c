// An ordinary librdmacm program. Without an argument it waits for one message and prints it. With
// a host's name it sends one there.
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>

static void must(int done, const char* action) {
  if (done) return;
  perror(action);
  exit(1);
}

int main(int argc, char** argv) {
  const int serves = argc < 2;
  struct rdma_addrinfo hints = {.ai_flags = serves ? RAI_PASSIVE : 0, .ai_port_space = RDMA_PS_TCP};
  struct rdma_addrinfo* address;
  must(rdma_getaddrinfo(serves ? "0.0.0.0" : argv[1], "7471", &hints, &address) == 0, "resolve");

  struct ibv_qp_init_attr queues = {.cap = {1, 1, 1, 1}, .sq_sig_all = 1};
  struct rdma_cm_id* id;
  must(rdma_create_ep(&id, address, NULL, &queues) == 0, "create an endpoint");
  if (serves) must(rdma_listen(id, 1) == 0 && rdma_get_request(id, &id) == 0, "listen");

  char message[64] = "";
  struct ibv_mr* region = rdma_reg_msgs(id, message, sizeof message);
  must(region != NULL, "register memory");
  struct ibv_wc completion;
  if (serves) {
    must(rdma_post_recv(id, NULL, message, sizeof message - 1, region) == 0, "post a receive");
    must(rdma_accept(id, NULL) == 0, "accept");
    must(rdma_get_recv_comp(id, &completion) == 1, "wait for the message");
    printf("the server got: %s\n", message);
  } else {
    const int length = snprintf(message, sizeof message, "hello over RDMA");
    must(rdma_connect(id, NULL) == 0, "connect");
    must(rdma_post_send(id, NULL, message, length, region, 0) == 0, "post a send");
    must(rdma_get_send_comp(id, &completion) == 1, "wait for the acknowledgement");
  }
  rdma_disconnect(id);
  return completion.status != IBV_WC_SUCCESS;
}
