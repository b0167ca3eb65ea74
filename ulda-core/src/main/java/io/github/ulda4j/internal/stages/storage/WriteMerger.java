package io.github.ulda4j.internal.stages.storage;

import io.github.ulda4j.storage.GroupCommitStorage;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** A call that writes. Only an adapter that asks for it gets several commands at once. */
abstract class WriteMerger<Q, A> implements Merger<Q, A> {
  final StorageAdapter storage;
  private final boolean merges;

  WriteMerger(StorageAdapter storage, boolean merges) {
    this.storage = storage;
    this.merges = merges;
  }

  @Override
  public final boolean merges() {
    return merges;
  }

  /** Only with proof that nothing was written, and so never after a timeout. */
  @Override
  public final boolean retriesAlone(Throwable failure) {
    return failure instanceof StorageException explained
        && (explained.kind() == StorageException.Kind.ROLLED_BACK
            || explained.kind() == StorageException.Kind.FULL);
  }

  /** Stores the resources of several creates as one batch. */
  static final class Creates extends WriteMerger<List<NewResource>, long[]> {
    Creates(StorageAdapter storage, boolean merges) {
      super(storage, merges);
    }

    @Override
    public String name() {
      return "create";
    }

    @Override
    public boolean writesFor(List<NewResource> request, Set<String> owners) {
      return request.stream()
          .map(NewResource::owner)
          .filter(Objects::nonNull)
          .anyMatch(owners::contains);
    }

    @Override
    public List<long[]> call(List<List<NewResource>> requests) throws Exception {
      List<NewResource> batch = new ArrayList<>();
      requests.forEach(batch::addAll);
      long[] ids = storage.create(batch);
      Merger.check(
          ids.length == batch.size() && Arrays.stream(ids).allMatch(id -> id > 0), "unusable IDs");
      List<long[]> answers = new ArrayList<>(requests.size());
      int at = 0;
      for (List<NewResource> request : requests) {
        answers.add(Arrays.copyOfRange(ids, at, at + request.size()));
        at += request.size();
      }
      return answers;
    }
  }

  /** Commits several updates and deletes together, each with an outcome of its own. */
  static final class Applies extends WriteMerger<List<Mutation>, Boolean> {
    Applies(StorageAdapter storage, boolean merges) {
      super(storage, merges);
    }

    @Override
    public String name() {
      return "apply";
    }

    @Override
    public boolean writesFor(List<Mutation> request, Set<String> owners) {
      return request.stream()
          .map(mutation -> mutation.expected().owner())
          .filter(Objects::nonNull)
          .anyMatch(owners::contains);
    }

    @Override
    public List<Boolean> call(List<List<Mutation>> batches) throws Exception {
      if (!(storage instanceof GroupCommitStorage grouping)) {
        return List.of(storage.apply(batches.get(0)));
      }
      boolean[] applied = grouping.applyGroup(batches);
      Merger.check(applied.length == batches.size(), "the wrong number of outcomes");
      List<Boolean> answers = new ArrayList<>(applied.length);
      for (boolean outcome : applied) {
        answers.add(outcome);
      }
      return answers;
    }
  }
}
