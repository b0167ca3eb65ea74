package io.github.ulda4j.internal.stages.queue;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The resources whose first fragment each session is waiting for. Such a read is not always in its
 * resource's queue, so the session's later commands on that resource must wait for it otherwise.
 */
public final class LargeReads {
  private final ResourceQueue queue;
  private final Map<Session, Map<Long, Integer>> counts = new HashMap<>();

  public LargeReads(ResourceQueue queue) {
    this.queue = queue;
  }

  /**
   * Returns the queue that the read of a fragment joins. It is the session's own, so that its one
   * pin is used in arrival order. No resource has a negative ID.
   */
  public static long[] queueKeys(Session session) {
    return new long[] {Long.MIN_VALUE | session.number()};
  }

  public void began(Session session, long id) {
    counts.computeIfAbsent(session, first -> new HashMap<>()).merge(id, 1, Integer::sum);
  }

  public void ended(Session session, long id) {
    Map<Long, Integer> own = requireNonNull(counts.get(session));
    own.computeIfPresent(id, (same, count) -> count == 1 ? null : count - 1);
    if (own.isEmpty()) {
      counts.remove(session);
    }
  }

  /** Joins the queues of these resources, after the session's large read if that is of one. */
  public ResourceQueue.Ticket joinBehind(Session session, long[] ids, int slots, Runnable onTurn)
      throws Refusal {
    Map<Long, Integer> own = counts.get(session);
    if (own == null || Arrays.stream(ids).noneMatch(own::containsKey)) {
      return queue.join(ids, slots, onTurn);
    }
    ResourceQueue.Ticket ticket = queue.reserve(slots);
    // The command has no place in its resources' queues meanwhile, so nothing may follow it yet.
    session.flow().hold();
    ticket.extend(
        queueKeys(session),
        () -> {
          ticket.extend(ids, onTurn);
          session.flow().endHold();
        });
    return ticket;
  }
}
