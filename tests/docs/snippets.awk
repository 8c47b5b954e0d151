# Turns the cpp blocks of Markdown pages into one C++ file. docs/contributing.md gives the rules.

function located(line) { return "#line " FNR " \"" FILENAME "\"\n" line "\n" }
function count(pattern, line) { return gsub(pattern, "", line) }

# Whether a line starts something that cannot stand inside a function.
function starts_definition(line) {
  if (line ~ /^(struct|class|enum|template|namespace)[ <]/) return 1
  return line ~ /^[A-Za-z][^=(]* [a-z_0-9]+\([^[]*\) \{/ && line !~ /^(if|else|for|while|switch) /
}

function end_block() {
  if (whole ~ /\nint main\(/) {
    programs = programs "namespace program_" ++program_count " {\n" whole "}\n"
  } else {
    page_definitions = page_definitions definitions
    page_body = page_body "{\n" statements
    page_closing = page_closing "}"
  }
  whole = definitions = statements = ""
  inside = defining = 0
}

function end_page() {
  pages = pages "namespace page_" ++page_count " {\n" page_definitions
  pages = pages "void snippets() {\n" page_body page_closing "}\n}\n"
  page_definitions = page_body = page_closing = ""
}

FNR == 1 { end_page() }
/^ *```(cpp|c\+\+) *$/ { inside = 1; next }
!inside { next }
/^ *```/ { end_block(); next }
/^#include/ { includes = includes located($0); next }

{
  whole = whole located($0)
  if (depth == 0 && starts_definition($0)) defining = 1
  if (defining) definitions = definitions located($0)
  else statements = statements located($0)

  code = $0
  sub(/ *\/\/.*/, "", code)
  depth += count("[{]", code) - count("[}]", code)
  if (depth == 0 && code ~ /[;}]$/) defining = 0
}

END {
  end_page()
  print "#include <discern/discern.hpp>\n#include <iostream>\n" includes programs
  print "using namespace discern;"
  print "extern const Eigen::MatrixXd X, Q;"
  print "extern const std::vector<std::string> y;"
  print pages
}
