package io.github.ulda4j.internal.stages.queue;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One FIFO per resource. A command joins the queues of all its resources in a single step, and has
 * its turn when it heads them all. So commands that share a resource run in arrival order, others
 * run side by side, and no cycle of waiting can form.
 */
public final class ResourceQueue {
  private final PipelineLock lock;
  private final Budget slots;
  private final Map<Long, Place> tails = new HashMap<>();

  public ResourceQueue(PipelineLock lock, Budget slots) {
    this.lock = lock;
    this.slots = slots;
  }

  /**
   * Queues a command; {@code onTurn} runs as a later step. A resource that has no ID yet takes a
   * slot and waits for nobody.
   */
  public Ticket join(long[] ids, int slotCount, Runnable onTurn) throws Refusal {
    Ticket ticket = reserve(slotCount);
    ticket.extend(ids, onTurn);
    return ticket;
  }

  /** Returns a ticket that has its slots, and is in no queue yet. */
  public Ticket reserve(int slotCount) throws Refusal {
    return new Ticket(slots.reserve(slotCount));
  }

  /** Queues the host's own work, which is not refused for what clients have used up. */
  public Ticket joinUncounted(long[] ids, Runnable onTurn) {
    Ticket ticket = new Ticket(requireNonNull(slots.tryReserve(0)));
    ticket.extend(ids, onTurn);
    return ticket;
  }

  /** A command's place in the queues of its resources. */
  public final class Ticket {
    private final Reservation reservation;
    private Runnable onTurn = () -> {};
    private @Nullable Place places;

    /** The commands directly ahead, plus one until this command has joined every queue. */
    private int obstacles;

    private Ticket(Reservation reservation) {
      this.reservation = reservation;
    }

    /** Joins the queues of these resources. It must hold no resource yet, or a cycle could form. */
    public void extend(long[] ids, Runnable onTurn) {
      assert lock.isHeld();
      this.onTurn = onTurn;
      obstacles = 1;
      for (long id : ids) {
        if (id != Entry.NEW) {
          queueFor(id);
        }
      }
      advance();
    }

    /** Ends the command's turn. */
    public void leave() {
      assert lock.isHeld();
      for (Place place = places; place != null; place = place.sibling) {
        if (place.behind == null) {
          tails.remove(place.id);
        } else {
          place.behind.advance();
        }
      }
      places = null;
      reservation.release();
    }

    private void queueFor(Long id) {
      places = new Place(id, places);
      Place ahead = tails.put(id, places);
      if (ahead != null) {
        ahead.behind = this;
        obstacles++;
      }
    }

    private void advance() {
      if (--obstacles == 0) {
        lock.run(onTurn);
      }
    }
  }

  private static final class Place {
    final Long id;
    final @Nullable Place sibling;
    @Nullable Ticket behind;

    Place(Long id, @Nullable Place sibling) {
      this.id = id;
      this.sibling = sibling;
    }
  }
}
