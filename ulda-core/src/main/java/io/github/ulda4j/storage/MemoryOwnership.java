package io.github.ulda4j.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Lifetime;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The administration of an {@link InMemoryStorage}. Each listing looks at every record. */
record MemoryOwnership(MemoryTable table, MemoryJournal journal) implements OwnershipStorage {
  private static final Comparator<RecordInfo> BY_LAST_WRITE =
      Comparator.<RecordInfo, Instant>comparing(info -> requireNonNull(info.writtenAt()))
          .thenComparingLong(RecordInfo::id);

  @Override
  public List<OwnerUsage> usage(List<String> owners) {
    synchronized (table) {
      return owners.stream().map(table::usage).toList();
    }
  }

  @Override
  public List<OwnerUsage> listUsage(@Nullable String after, int limit) {
    synchronized (table) {
      return table.usageAfter(after).stream().limit(limit).toList();
    }
  }

  @Override
  public List<RecordInfo> listByOwner(@Nullable String owner, long afterId, int limit) {
    return list(
        info -> info.id() > afterId && Objects.equals(info.owner(), owner),
        Comparator.comparingLong(RecordInfo::id),
        limit);
  }

  @Override
  public List<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int limit) {
    RecordInfo after = new RecordInfo(afterId, null, 0, 0, afterTime);
    return list(
        info -> info.owner() != null && BY_LAST_WRITE.compare(info, after) > 0,
        BY_LAST_WRITE,
        limit);
  }

  @Override
  public long[] assign(long[] ids, String owner) {
    List<Resource> changed = new ArrayList<>();
    synchronized (table) {
      Instant now = MemoryTable.now();
      for (long id : ids) {
        Resource row = table.live(id, now);
        if (row != null && !owner.equals(row.owner())) {
          table.put(
              new Resource(id, row.witness(), row.payload(), row.version(), owner),
              Lifetime.unchanged(),
              now);
          changed.add(row);
        }
      }
      journal.append(
          entries ->
              changed.forEach(
                  old -> entries.addAssignment(old.id(), MemoryTable.witnessOf(old), owner)));
    }
    return changed.stream().mapToLong(Resource::id).toArray();
  }

  @Override
  public void export(@Nullable String owner, Sink sink) throws IOException {
    for (PortableRecord row : snapshot()) {
      if (owner == null || owner.equals(row.resource().owner())) {
        sink.accept(row);
      }
    }
  }

  @Override
  public void importAll(Source source) throws IOException {
    Map<Long, PortableRecord> incoming = new HashMap<>();
    long growth = 0;
    for (PortableRecord row = source.next(); row != null; row = source.next()) {
      requireNew(incoming.put(row.resource().id(), row) == null);
      growth += MemoryTable.cost(row.resource());
      synchronized (table) {
        table.requireRoomFor(growth);
      }
    }
    synchronized (table) {
      table.requireRoomFor(growth);
      requireNew(incoming.keySet().stream().allMatch(id -> table.get(id) == null));
      incoming.values().forEach(table::put);
      journal.append(
          entries -> incoming.values().forEach(row -> entries.addImport(row.resource())));
    }
  }

  private static void requireNew(boolean isNew) {
    if (!isNew) {
      throw StorageException.rolledBack("nothing was imported: one of the records exists already");
    }
  }

  private List<RecordInfo> list(
      Predicate<RecordInfo> wanted, Comparator<RecordInfo> order, int limit) {
    return snapshot().stream()
        .map(MemoryOwnership::info)
        .filter(wanted)
        .sorted(order)
        .limit(limit)
        .toList();
  }

  private List<PortableRecord> snapshot() {
    synchronized (table) {
      return table.allLive(MemoryTable.now()).toList();
    }
  }

  private static RecordInfo info(PortableRecord row) {
    Resource resource = row.resource();
    return new RecordInfo(
            resource.id(),
            resource.owner(),
            resource.payload().length,
            resource.version(),
            row.writtenAt())
        .expiringAt(row.expiresAt());
  }
}
