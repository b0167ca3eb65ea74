package io.github.ulda4j.internal.stages.transfer;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.storage.Resource;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The snapshot that each session's large read is served from. */
public final class Pins {
  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final long lifetimeNanos;
  private final Map<Session, Pin> pins = new HashMap<>();

  public Pins(PipelineLock lock, Diagnostics diagnostics, long lifetimeNanos) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.lifetimeNanos = lifetimeNanos;
  }

  /**
   * The queues that the read of a fragment joins. Besides its resource's, it joins one of the
   * session's own, so that the one pin is used in arrival order. No resource has a negative ID.
   */
  public static long[] queueKeys(Session session, long id) {
    return new long[] {id, Long.MIN_VALUE | session.number()};
  }

  /** Pins a resource, takes over its reservation, and returns its first fragment. */
  public Reply pin(Session session, Resource snapshot, Reservation room) {
    release(session);
    Pin pin = new Pin(snapshot, room, lock.after(lifetimeNanos, () -> expire(session)));
    pins.put(session, pin);
    return advance(session, pin);
  }

  /** Returns the next fragment of the session's pin. */
  public Reply next(Session session, Command.ReadFragment read) throws Refusal {
    assert lock.isHeld();
    Pin pin = pins.get(session);
    if (pin == null || pin.snapshot.id() != read.id() || pin.offset != read.offset()) {
      throw Refusal.of(ErrorCode.INVALID_REQUEST);
    }
    return advance(session, pin);
  }

  private void expire(Session session) {
    diagnostics.expired("the snapshot of a large read", Timeout.PIN);
    release(session);
  }

  public void release(Session session) {
    assert lock.isHeld();
    Pin pin = pins.remove(session);
    if (pin != null) {
      pin.deadline.cancel();
      pin.room.release();
    }
  }

  /**
   * The fragment is a copy: a slice would keep the whole snapshot alive in a slow client's outbox.
   */
  private Reply advance(Session session, Pin pin) {
    byte[] payload = pin.snapshot.payload();
    int from = pin.offset;
    pin.offset = Math.min(payload.length, from + ProtocolLimits.MAX_FRAGMENT);
    if (pin.offset == payload.length || session.hasEnded()) {
      release(session);
    }
    Resource piece =
        new Resource(
            pin.snapshot.id(),
            pin.snapshot.witness(),
            Arrays.copyOfRange(payload, from, pin.offset));
    return new Reply.Fragment(piece, payload.length, from);
  }

  private static final class Pin {
    final Resource snapshot;
    final Reservation room;
    final PipelineLock.Alarm deadline;
    int offset;

    Pin(Resource snapshot, Reservation room, PipelineLock.Alarm deadline) {
      this.snapshot = snapshot;
      this.room = room;
      this.deadline = deadline;
    }
  }
}
