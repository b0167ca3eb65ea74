package io.github.ulda4j.internal.stages.queue;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.session.Session;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One FIFO per session. Unlike in a {@link ResourceQueue}, a command works on after it has joined,
 * and waits for those ahead of it only at the one step that must keep arrival order.
 */
public final class SessionQueue {
  private final PipelineLock lock;
  private final Map<Session, Queue<Place>> queues = new HashMap<>();

  public SessionQueue(PipelineLock lock) {
    this.lock = lock;
  }

  /** Returns a place that has not joined the session's queue yet. */
  public Place place(Session session) {
    return new Place(session);
  }

  /** A command's place in its session's queue. */
  public final class Place {
    private final Session session;
    private boolean queued;
    private @Nullable Runnable waiting;

    private Place(Session session) {
      this.session = session;
    }

    public void join() {
      assert lock.isHeld();
      queued = true;
      queues.computeIfAbsent(session, first -> new ArrayDeque<>(2)).add(this);
    }

    /** Runs the step once nobody is ahead, which may be now. */
    public void whenFirst(Runnable step) {
      assert lock.isHeld();
      if (!queued || equals(queue().peek())) {
        step.run();
      } else {
        waiting = step;
      }
    }

    /** Lets those behind move up. Leaving again does nothing. */
    public void leave() {
      assert lock.isHeld();
      if (!queued) {
        return;
      }
      queued = false;
      Queue<Place> queue = queue();
      queue.remove(this);
      if (queue.isEmpty()) {
        queues.remove(session);
      } else {
        queue.element().wake();
      }
    }

    private void wake() {
      if (waiting != null) {
        lock.run(waiting);
        waiting = null;
      }
    }

    private Queue<Place> queue() {
      return requireNonNull(queues.get(session));
    }
  }
}
