if(LEMNI_RTL)
  find_program(VERILATOR verilator REQUIRED)
  execute_process(COMMAND ${VERILATOR} --getenv VERILATOR_ROOT OUTPUT_VARIABLE verilator_root
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_subdirectory(flow)
  add_subdirectory(bench)

  # What the program reads when it runs, at the same places as in the checkout.
  set(data ${CMAKE_INSTALL_DATADIR}/lemni)
  install(DIRECTORY ../rtl DESTINATION ${data} PATTERN gen EXCLUDE)
  install(DIRECTORY ../constraints DESTINATION ${data})
  install(DIRECTORY scenarios DESTINATION ${data}/tb)
  install(FILES bench/harness/plugin.hpp bench/harness/plugin_assertions.hpp
                bench/harness/plugin_body.hpp
          DESTINATION ${data}/tb/bench/harness)
endif()
add_subdirectory(tools)
