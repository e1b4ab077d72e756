// Each adapter has a host name and an IPv4 address. The addresses lie in the loopback range, so
// that programs can also meet over TCP, as they would over IPoIB.
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <cstdio>
#include <cstring>

#include "interpose.hpp"
#include "verbs_channel.hpp"

namespace lemni::preload {
namespace {

struct Interface {
  ifaddrs entry;
  sockaddr_in address;
  sockaddr_in mask;
  char name[6];
};

/// Gives `name` back, unless an adapter has it.
const char* translate(const char* name, char (&address)[INET_ADDRSTRLEN]) {
  Describe request{};
  Description description{};
  if (own_node() == nullptr || name == nullptr || name[0] == 0 ||
      std::strlen(name) >= sizeof request.name)
    return name;
  std::snprintf(request.name, sizeof request.name, "%s", name);
  if (Channel().call(request, description) != 0) return name;
  const in_addr binary{htonl(description.address)};
  return inet_ntop(AF_INET, &binary, address, sizeof address);
}

ifaddrs* own_interface() {
  static Interface interface;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    Description description{};
    if (own_node() == nullptr || Channel().call(Describe{{}, own_node_number()}, description) != 0)
      return;
    interface = {{.ifa_name = interface.name,
                  .ifa_flags = IFF_UP | IFF_RUNNING | IFF_MULTICAST,
                  .ifa_addr = reinterpret_cast<sockaddr*>(&interface.address),
                  .ifa_netmask = reinterpret_cast<sockaddr*>(&interface.mask)},
                 {.sin_family = AF_INET, .sin_addr = {htonl(description.address)}},
                 {.sin_family = AF_INET, .sin_addr = {htonl(0xffff0000)}},
                 "ib0"};
    if (description.is_ethernet != 0) std::snprintf(interface.name, sizeof interface.name, "roce0");
  });
  return interface.entry.ifa_name != nullptr ? &interface.entry : nullptr;
}

}  // namespace

LEMNI_INTERPOSE(int, getaddrinfo,
                (const char* name, const char* service, const addrinfo* hints, addrinfo** found)) {
  char address[INET_ADDRSTRLEN];
  const bool numeric = hints != nullptr && (hints->ai_flags & AI_NUMERICHOST) != 0;
  return LEMNI_NEXT(getaddrinfo, numeric ? name : translate(name, address), service, hints, found);
}

LEMNI_INTERPOSE(hostent*, gethostbyname, (const char* name)) {
  char address[INET_ADDRSTRLEN];
  return LEMNI_NEXT(gethostbyname, translate(name, address));
}

/// glibc frees the list as one block, so an entry of our own can hang on its end.
LEMNI_INTERPOSE(int, getifaddrs, (ifaddrs * *list)) {
  const int result = LEMNI_NEXT(getifaddrs, list);
  if (result != 0 || *list == nullptr) return result;
  while (*list != nullptr) list = &(*list)->ifa_next;
  *list = own_interface();
  return 0;
}

}  // namespace lemni::preload
