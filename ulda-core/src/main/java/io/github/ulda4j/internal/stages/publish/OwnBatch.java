package io.github.ulda4j.internal.stages.publish;

import io.github.ulda4j.storage.Mutation;
import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;

/** A write that a server publishes by itself. A copy of it is no longer marked as such. */
final class OwnBatch extends AbstractList<Mutation> implements RandomAccess {
  final FeedListener author;
  private final List<Mutation> mutations;

  OwnBatch(FeedListener author, List<Mutation> mutations) {
    this.author = author;
    this.mutations = mutations;
  }

  @Override
  public Mutation get(int index) {
    return mutations.get(index);
  }

  @Override
  public int size() {
    return mutations.size();
  }
}
