/* talk N: runs the kernel, and says whether it ended well. */

#include "talk.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  bool ended_well = talk(NULL, atoi(argv[1])) == TRIC_OK && tric_synchronize(NULL) == TRIC_OK;
  printf("status: %s\n", ended_well ? "ok" : tric_last_error());
  return !ended_well;
}
