package io.github.ulda4j.internal.stages.storage;

import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks up the stored witnesses of several writes at once. */
final class WitnessReads extends ReadMerger<long[], List<@Nullable StoredWitness>> {
  private final StorageAdapter storage;

  WitnessReads(StorageAdapter storage) {
    this.storage = storage;
  }

  @Override
  public String name() {
    return "witnesses";
  }

  @Override
  long[] ids(long[] request) {
    return request;
  }

  @Override
  public List<List<@Nullable StoredWitness>> call(List<long[]> requests) throws Exception {
    long[] ids = join(requests);
    List<@Nullable StoredWitness> witnesses = storage.readWitnesses(ids);
    Merger.check(witnesses.size() == ids.length, "the wrong number of witnesses");
    return cut(requests, (request, from, to) -> witnesses.subList(from, to));
  }
}
