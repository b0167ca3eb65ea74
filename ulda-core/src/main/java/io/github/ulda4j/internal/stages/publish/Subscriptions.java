package io.github.ulda4j.internal.stages.publish;

import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.session.Shares;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The two indexes, resource to sessions and session to resources, with one budget slot per edge.
 */
public final class Subscriptions {
  private final PipelineLock lock;
  private final Shares shares;
  private final Budget budget;
  private final long maxPerSession;
  private final Map<Long, Topic> topics = new HashMap<>();
  private final Map<Session, Watchlist> watchlists = new HashMap<>();

  public Subscriptions(PipelineLock lock, Shares shares, long maxPerSession) {
    this.lock = lock;
    this.shares = shares;
    this.budget = shares.budget();
    this.maxPerSession = maxPerSession;
  }

  /** Sets aside that many new subscriptions, and returns what gives them back. */
  public Runnable reserve(Session session, int count) throws Refusal {
    assert lock.isHeld();
    if (count == 0 || session.hasEnded()) {
      return () -> {};
    }
    Watchlist watchlist = watchlistOf(session);
    if (count > maxPerSession - watchlist.size - watchlist.reserved) {
      throw Refusal.over(Limit.CONNECTION_SUBSCRIPTIONS);
    }
    if (!shares.admits(session, count)) {
      throw Refusal.noRoomIn(Limit.SUBSCRIPTIONS);
    }
    Reservation reservation = budget.reserve(count);
    session.hold(Limit.SUBSCRIPTIONS, count);
    watchlist.reserved += count;
    return () -> {
      watchlist.reserved -= (int) reservation.amount();
      session.hold(Limit.SUBSCRIPTIONS, -reservation.amount());
      reservation.release();
    };
  }

  public boolean watches(Session session, long id) {
    assert lock.isHeld();
    Topic topic = topics.get(id);
    return topic != null && topic.has(session);
  }

  /** Whether any other session watches the resource. */
  public boolean isWatchedBeside(Session session, long id) {
    Topic topic = topic(id);
    return topic != null && topic.watchers().size() > (topic.has(session) ? 1 : 0);
  }

  /** Subscribes a session, unless it has ended, to a resource that it knows at that version. */
  public void add(Session session, long id, long version, @Nullable String owner) {
    assert lock.isHeld();
    if (session.hasEnded()) {
      return;
    }
    Topic topic = topics.get(id);
    if (topic == null) {
      topic = new Topic(id, version);
      topics.put(id, topic);
    }
    if (owner != null && !owner.equals(topic.owner)) {
      // Each row brings its own copy of the name, which would double what a subscription costs.
      topic.owner = owner.equals(session.owner()) ? session.owner() : owner.intern();
    }
    if (topic.add(session)) {
      watchlistOf(session).add(topic);
      charge(session, 1);
    }
  }

  /** Removes every subscription of a session. */
  public void remove(Session session) {
    assert lock.isHeld();
    Watchlist watchlist = watchlists.remove(session);
    if (watchlist == null) {
      return;
    }
    for (Topic topic : watchlist.topics) {
      if (topic.remove(session) && topic.isEmpty()) {
        topics.remove(topic.id);
      }
    }
    charge(session, -watchlist.size);
  }

  /** Returns a resource's watchers, for use within this step. */
  public Collection<Session> watchers(long id) {
    Topic topic = topic(id);
    return topic == null ? List.of() : topic.watchers();
  }

  /** Disconnects a resource's watchers, who would otherwise be stale, so that they read again. */
  public void disconnectWatchers(long id, CloseReason reason) {
    disconnectWatchers(id, reason, null);
  }

  /** Like {@link #disconnectWatchers(long, CloseReason)}, with a fixed phrase for the log. */
  void disconnectWatchers(long id, CloseReason reason, @Nullable String detail) {
    assert lock.isHeld();
    Topic topic = topics.get(id);
    if (topic != null) {
      topic.watchers().forEach(session -> session.closeAfterOutput(reason, detail));
      remove(topic);
    }
  }

  void disconnectAllWatchers(CloseReason reason) {
    assert lock.isHeld();
    watchlists.forEach(
        (session, watchlist) -> {
          if (watchlist.size > 0) {
            session.closeAfterOutput(reason);
          }
        });
  }

  @Nullable Topic topic(long id) {
    assert lock.isHeld();
    return topics.get(id);
  }

  /** Removes every subscription to a resource. */
  void remove(Topic topic) {
    assert lock.isHeld();
    List<Session> watchers = List.copyOf(topic.watchers());
    topics.remove(topic.id);
    topic.clear();
    for (Session session : watchers) {
      watchlistOf(session).forgetOne();
      charge(session, -1);
    }
  }

  private void charge(Session session, int count) {
    budget.charge(count);
    session.hold(Limit.SUBSCRIPTIONS, count);
  }

  private Watchlist watchlistOf(Session session) {
    return watchlists.computeIfAbsent(session, s -> new Watchlist());
  }

  /** One session's topics. Removed ones stay in the list, empty, until they make up half of it. */
  private static final class Watchlist {
    List<Topic> topics = new ArrayList<>(1);
    int size;
    int reserved;

    void add(Topic topic) {
      topics.add(topic);
      size++;
    }

    void forgetOne() {
      if (--size < topics.size() / 2) {
        topics =
            topics.stream()
                .filter(topic -> !topic.isEmpty())
                .collect(Collectors.toCollection(ArrayList::new));
      }
    }
  }
}
