// hold FILE keeps a file open as a reader does, until its input ends. It prints a line once it has the file.
#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 2 || !fopen(argv[1], "rb")) return 1;
  puts("open");
  fflush(stdout);
  while (getchar() != EOF) {}
  return 0;
}
