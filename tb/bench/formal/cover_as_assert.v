// A Yosys techmap: a cover is reachable exactly if the assertion of its opposite fails.
module \$cover (input A, input EN);
  \$assert _TECHMAP_REPLACE_ (.A(!A), .EN(EN));
endmodule
