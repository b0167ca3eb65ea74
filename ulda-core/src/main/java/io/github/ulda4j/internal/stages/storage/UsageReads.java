package io.github.ulda4j.internal.stages.storage;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Looks up the usage of the owners of several uploads at once. */
record UsageReads(StorageAdapter storage) implements Merger<List<String>, List<OwnerUsage>> {
  @Override
  public String name() {
    return "usage";
  }

  @Override
  public boolean merges() {
    return true;
  }

  @Override
  public List<List<OwnerUsage>> call(List<List<String>> requests) throws Exception {
    List<String> owners = requests.stream().flatMap(List::stream).distinct().toList();
    Map<String, OwnerUsage> found = new HashMap<>();
    storage
        .ownership()
        .orElseThrow()
        .usage(owners)
        .forEach(usage -> found.put(usage.owner(), usage));
    Merger.check(found.keySet().containsAll(owners), "the usage of the wrong owners");
    return requests.stream()
        .map(request -> request.stream().map(owner -> requireNonNull(found.get(owner))).toList())
        .toList();
  }

  @Override
  public boolean retriesAlone(Throwable failure) {
    return false;
  }
}
