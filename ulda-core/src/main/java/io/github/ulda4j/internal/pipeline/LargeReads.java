package io.github.ulda4j.internal.pipeline;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.session.Session;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The resources whose {@link FirstFragment} each session is waiting for. Such a read is not always
 * in its resource's queue, so the session's later commands on that resource must wait for it
 * otherwise.
 */
final class LargeReads {
  private final Map<Session, Map<Long, Integer>> counts = new HashMap<>();

  void began(Session session, long id) {
    counts.computeIfAbsent(session, first -> new HashMap<>()).merge(id, 1, Integer::sum);
  }

  void ended(Session session, long id) {
    Map<Long, Integer> own = requireNonNull(counts.get(session));
    own.computeIfPresent(id, (same, count) -> count == 1 ? null : count - 1);
    if (own.isEmpty()) {
      counts.remove(session);
    }
  }

  boolean includeAny(Session session, long[] ids) {
    Map<Long, Integer> own = counts.get(session);
    return own != null && Arrays.stream(ids).anyMatch(own::containsKey);
  }
}
