#include "ebml.h"

/* We write every size in eight bytes. */
#define WIDE_SIZE_MARKER (G_GUINT64_CONSTANT(1) << 56)

/* An integer of variable length, whose highest set bit marks that length. */
static guint64 take_marked(Span *span, guint64 *marker) {
  const int length = span->start < span->end ? 9 - (int)g_bit_storage(*span->start) : 1;
  guint64 number = 0;
  for (int i = 0; i < length && span->start < span->end; i++)
    number = number << 8 | *span->start++;
  *marker = G_GUINT64_CONSTANT(1) << 7 * length;
  return number;
}

gboolean ebml_next(Span *span, Element *element) {
  if (span->start == span->end)
    return FALSE;
  guint8 *start = span->start;
  guint64 marker;
  const guint64 id = take_marked(span, &marker), marked = take_marked(span, &marker);
  const guint64 size = marked & (marker - 1), left = span->end - span->start;
  guint8 *end = span->start + MIN(size, left);
  *element = (Element){id, {start, end}, {span->start, end}, size > left || marked < marker};
  span->start = end;
  return TRUE;
}

Span ebml_take(Span *span, guint64 id) {
  for (Element element; ebml_next(span, &element);)
    if (element.id == id)
      return element.contents;
  return (Span){0};
}

Span ebml_in(Span span, guint64 id) { return ebml_take(&span, id); }

guint64 ebml_integer_in(Span span, guint64 id) {
  guint64 value = 0;
  for (Span bytes = ebml_in(span, id); bytes.start != bytes.end; bytes.start++)
    value = value << 8 | *bytes.start;
  return value;
}

Span ebml_segment(Span file) {
  Element first;
  return ebml_next(&file, &first) && first.id == EBML ? ebml_in(file, SEGMENT) : (Span){0};
}

guint ebml_open(GByteArray *to, guint32 id) {
  guint8 header[12] = {0};
  GST_WRITE_UINT32_BE(header, id);
  const guint unused = (32 - g_bit_storage(id)) / 8;
  return g_byte_array_append(to, header + unused, sizeof header - unused)->len;
}

void ebml_close(GByteArray *to, guint opened) {
  GST_WRITE_UINT64_BE(to->data + opened - 8, WIDE_SIZE_MARKER | (to->len - opened));
}

void ebml_append(GByteArray *to, guint32 id, const void *contents, guint size) {
  const guint opened = ebml_open(to, id);
  ebml_close(g_byte_array_append(to, contents, size), opened);
}

void ebml_erase(Span span) {
  const gsize size = span.end - span.start;
  memset(span.start, 0, size);
  span.start[0] = VOID;
  GST_WRITE_UINT64_BE(span.start + 1, WIDE_SIZE_MARKER | (size - SMALLEST_VOID));
}
