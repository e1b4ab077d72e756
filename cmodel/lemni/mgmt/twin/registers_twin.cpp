#include "lemni/mgmt/twin/registers_twin.hpp"

namespace lemni::mgmt {

static_assert(position(reg("credits"), reg("credits").count) <= RegisterFile::kBits);

void RegistersTwin::clock() {
  const bool starting = in.request.valid && !out.reply.done;
  counters_.in.rst = in.rst;
  counters_.in.steps = in.steps;
  counters_.in.request = false;
  out.reply = {.done = starting, .error = true};
  out.commands = {};
  out.table_write = false;
  if (const Register* target = starting ? register_at(in.request.address) : nullptr)
    access(*target);
  if (in.rst) reset();
  was_read_ = out.reply.done && !in.request.write;
  counters_.clock();
}

void RegistersTwin::access(const Register& target) {
  const auto [valid, write, address, data] = in.request;
  const int at = position(target, static_cast<int>((address - target.address) / target.stride()));
  out.reply.error = target.access == (write ? Access::status : Access::command);
  switch (target.access) {
    case Access::status:
      out.reply.data = in.status.bits.get(at, target.bits);
      break;
    case Access::setting:
      out.reply.data = out.settings.bits.get(at, target.bits);
      if (write) out.settings.bits.set(at, target.bits, data);
      break;
    case Access::command:
      if (write) out.commands.bits.set(at, target.bits, data);
      break;
    case Access::table:
      out.reply.data = in.table_entry;
      out.table_write = write;
      break;
    case Access::counter: {
      const bool high = address % 8 != 0;
      out.reply.data = counters_.out.value >> (high ? 32 : 0);
      if (high && !write) break;
      counters_.in.request = true;
      counters_.in.clear = write;
      counters_.in.index = counter_index(address);
      out.reply.done = counters_.out.done;
    }
  }
}

void RegistersTwin::reset() {
  out = {};
  for (const Register& each : kRegisters) {
    if (each.reset != 0) out.settings.bits.set(position(each), each.bits, each.reset);
  }
}

void RegistersTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("request_i", in.request.valid);
  pins.input("write_i", in.request.write);
  pins.input("address_i", in.request.address);
  pins.input("data_i", in.request.data);
  pins.input("status_i", in.status.bits);
  pins.input("table_entry_i", in.table_entry);
  pins.input("steps_i", in.steps);
  pins.block("u_counters", counters_);
  pins.output("done_o", out.reply.done);
  pins.output("error_o", out.reply.error, {.when = &out.reply.done});
  pins.output("data_o", out.reply.data, {.when = &was_read_});
  pins.output("settings_o", out.settings.bits);
  pins.output("commands_o", out.commands.bits);
  pins.output("table_write_o", out.table_write);
}

}  // namespace lemni::mgmt
