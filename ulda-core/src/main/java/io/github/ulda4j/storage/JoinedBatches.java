package io.github.ulda4j.storage;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** What {@link GroupCommitStorage#joining} returns. */
final class JoinedBatches extends ForwardingStorageAdapter {
  JoinedBatches(StorageAdapter adapter) {
    super(adapter);
  }

  @Override
  public boolean commitsGroups() {
    return true;
  }

  @Override
  public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
    boolean[] applied = new boolean[batches.size()];
    if (delegate.apply(batches.stream().flatMap(List::stream).toList())) {
      Arrays.fill(applied, true);
    } else if (applied.length > 1) {
      return applyEach(batches);
    }
    return applied;
  }

  @Override
  public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) throws Exception {
    Optional<ChangeFeed> feed = delegate.openFeed(listener);
    if (feed.isPresent()) {
      feed.get().close();
      throw new IllegalStateException(
          "the change feed of "
              + delegate.getClass().getName()
              + " would report joined batches as one commit: implement applyGroup");
    }
    return feed;
  }
}
