package io.github.ulda4j.simulation;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.OwnershipStorage;
import io.github.ulda4j.storage.RecordInfo;
import java.time.Instant;
import java.util.List;

/** As much of the capability of keeping owners as a server and an {@link Administrator} use. */
record OwnedStorage(Database database) implements OwnershipStorage {
  @Override
  public List<OwnerUsage> usage(List<String> owners) {
    return owners.stream().map(database.owners::usage).toList();
  }

  @Override
  public List<RecordInfo> listByOwner(String owner, long afterId, int limit) {
    return database
        .owners
        .recordsOf(owner)
        .filter(row -> row.id() > afterId && database.live(row.id()) != null)
        .limit(limit)
        .map(
            row ->
                new RecordInfo(row.id(), owner, row.payload().length, row.number(), Instant.EPOCH))
        .toList();
  }

  @Override
  public long[] assign(long[] ids, String owner) {
    return database.assign(ids, owner);
  }

  @Override
  public List<OwnerUsage> listUsage(String after, int limit) {
    throw new UnsupportedOperationException();
  }

  @Override
  public List<RecordInfo> listByLastWrite(Instant afterTime, long afterId, int limit) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void export(String owner, Sink sink) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void importAll(Source source) {
    throw new UnsupportedOperationException();
  }
}
