/* fill KERNEL ROWS COLUMNS: runs one of the fills, and checks every element and the bytes after. */

#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 24, MARGIN = 4096, UNWRITTEN = 255, PERIOD = 251 };

static uint8_t chunk[CHUNK];

static void check(tric_status status) {
  if (status != TRIC_OK) {
    fprintf(stderr, "%s\n", tric_last_error());
    exit(1);
  }
}

static int64_t chunk_at(int64_t start, int64_t size) {
  return size - start < CHUNK ? size - start : CHUNK;
}

static tric_status fill(const char *kernel, uint8_t *y, int64_t rows, int64_t columns) {
  if (!strcmp(kernel, "pointers"))
    return fill_by_pointers(NULL, y, rows, columns, columns);
  if (!strcmp(kernel, "slices"))
    return fill_by_slices(NULL, y, rows, columns);
  if (!strcmp(kernel, "flat"))
    return fill_flat(NULL, y, columns, rows * columns);
  return fill_by_rows(NULL, y, rows, columns);
}

static int64_t count_wrong_bytes(const uint8_t *y, int64_t rows, int64_t columns) {
  int64_t size = rows * columns + MARGIN, row = 0, column = 0, wrong = 0;
  for (int64_t start = 0; start < size; start += CHUNK) {
    int64_t count = chunk_at(start, size);
    check(tric_download(chunk, y + start, (size_t)count));
    for (int64_t i = 0; i < count; ++i) {
      wrong += chunk[i] != (row < rows ? (row * 7 + column) % PERIOD : UNWRITTEN);
      if (++column == columns)
        column = 0, ++row;
    }
  }
  return wrong;
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  int64_t rows = atoll(argv[2]), columns = atoll(argv[3]), size = rows * columns + MARGIN;
  void *y = NULL;
  check(tric_malloc(&y, (size_t)size));
  memset(chunk, UNWRITTEN, CHUNK);
  for (int64_t start = 0; start < size; start += CHUNK)
    check(tric_upload((uint8_t *)y + start, chunk, (size_t)chunk_at(start, size)));
  check(fill(argv[1], y, rows, columns));
  int64_t wrong = count_wrong_bytes(y, rows, columns);
  printf("%s, %s x %s: %lld wrong elements\n", argv[1], argv[2], argv[3], (long long)wrong);
  check(tric_free(y));
  return wrong != 0;
}
