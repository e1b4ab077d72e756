#pragma once

#include <memory>

#include "lemni/fabric/collective/reduction_tree.hpp"
#include "lemni/switch/reducer.hpp"

namespace lemni::tb {

/// ib_reducer, in lockstep with its twin, for Fabric::intercept().
std::unique_ptr<fabric::Interceptor> rtl_reducer(fabric::Fabric& fabric,
                                                 const fabric::TreeSwitch& place,
                                                 const switching::ReducerShape& shape);

}  // namespace lemni::tb
