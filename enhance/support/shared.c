#include "support/shared.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"
#include "support/lock.h"

enum { IDLE_TABLES_KEPT = 16 };

typedef struct Entry {
  struct Entry *next;
  const EnhTableKind *kind;
  void *table;
  size_t users;
  size_t key_size;
  unsigned char key[];
} Entry;

static EnhLock lock = ENH_LOCK_INIT;
static Entry *entries; /* most recently acquired first */

static void destroy_entry(Entry *entry) {
  entry->kind->destroy(entry->table);
  free(entry);
}

static void drop_idle_beyond(size_t kept) {
  size_t idle = 0;
  for (Entry **link = &entries; *link;) {
    Entry *entry = *link;
    if (entry->users == 0 && ++idle > kept) {
      *link = entry->next;
      destroy_entry(entry);
    } else {
      link = &entry->next;
    }
  }
}

/* Takes the matching entry, or else the candidate, which may be nullptr. */
static Entry *claim(const EnhTableKind *kind, const void *key, size_t key_size, Entry *candidate) {
  enh_lock(&lock);
  Entry *entry = candidate;
  for (Entry **link = &entries; *link; link = &(*link)->next) {
    if ((*link)->kind == kind && (*link)->key_size == key_size &&
        memcmp((*link)->key, key, key_size) == 0) {
      entry = *link;
      *link = entry->next;
      break;
    }
  }
  if (entry) {
    entry->users++;
    entry->next = entries;
    entries = entry;
  }
  enh_unlock(&lock);
  return entry;
}

const void *enh_shared_acquire(const EnhTableKind *kind, const void *key, size_t key_size,
                               EnhStatus *status, EnhError *error) {
  if (*status != ENH_OK)
    return nullptr;
  const Entry *entry = claim(kind, key, key_size, nullptr);
  if (entry)
    return entry->table;

  /* Built outside the lock, so that one stream's slow table delays no other stream. */
  Entry *built = calloc(1, sizeof(Entry) + key_size);
  *status = built ? kind->build(key, key_size, &built->table, error) : enh_out_of_memory(error);
  if (*status != ENH_OK) {
    free(built);
    return nullptr;
  }
  built->kind = kind;
  built->key_size = key_size;
  memcpy(built->key, key, key_size);
  entry = claim(kind, key, key_size, built);
  const void *table = entry->table;
  if (entry != built)
    destroy_entry(built);
  return table;
}

void enh_shared_release(const void *table) {
  if (!table)
    return;
  enh_lock(&lock);
  for (Entry *entry = entries; entry; entry = entry->next)
    if (entry->table == table)
      entry->users--;
  drop_idle_beyond(IDLE_TABLES_KEPT);
  enh_unlock(&lock);
}

void enh_shared_trim(void) {
  enh_lock(&lock);
  drop_idle_beyond(0);
  enh_unlock(&lock);
}
