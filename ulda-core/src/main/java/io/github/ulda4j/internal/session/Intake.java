package io.github.ulda4j.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.concurrency.Diagnostics;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.concurrency.Ticker;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Shares {@link Limit#ASSEMBLY_BYTES} between the packets that are arriving and the commands that
 * are held back, so that an overload stays in the clients' sockets and evicts nobody.
 *
 * <p>Once half of the budget is used, a large packet is read on only in its turn, which lasts to
 * its end. Were they all read side by side, none might end before the budget ran out. Clients take
 * turns, and the next turn begins when the last has ended or is taking long. While held commands
 * crowd the budget no turn begins, and small packets wait too.
 */
public final class Intake {
  private static final long TURN_NANOS = MILLISECONDS.toNanos(100);

  /** The most that a transport hands over before it can be paused again. */
  private static final int PIECE_BYTES = 64 * 1024;

  private final PipelineLock lock;
  private final Diagnostics diagnostics;
  private final Budget budget;
  private final long smallBytes;
  private final long maxWaitNanos;
  private final Ticker rounds;

  /** The paused sessions of each client, and since when, with the next to be served first. */
  private final Map<Client, Map<Session, Long>> lines = new LinkedHashMap<>();

  private volatile long heldBytes;
  private @Nullable Session latestTurn;

  Intake(
      PipelineLock lock,
      Diagnostics diagnostics,
      Budget budget,
      long smallBytes,
      long maxWaitNanos) {
    this.lock = lock;
    this.diagnostics = diagnostics;
    this.budget = budget;
    this.smallBytes = smallBytes;
    this.maxWaitNanos = maxWaitNanos;
    rounds = new Ticker(lock, TURN_NANOS, this::round);
  }

  /** Charges a command that is held back, or with a negative amount one that no longer is. */
  public void hold(Session session, long bytes) {
    assert lock.isHeld();
    long before = heldBytes;
    heldBytes = before + bytes;
    session.hold(Limit.ASSEMBLY_BYTES, bytes);
    session.assembly().chargeWhole(bytes);
    if (bytes < 0 && latestTurn == null) {
      beginTurn();
    }
  }

  /** The session's packet has ended, and its command has been admitted or held. */
  public void packetEnded(Session session) {
    assert lock.isHeld();
    if (session.equals(latestTurn)) {
      latestTurn = null;
      beginTurn();
    }
  }

  /** Any thread may ask. After a no, the transport reads nothing until {@link Peer#resume}. */
  boolean mayReadOn(Session session) {
    Assembly packet = session.assembly();
    return !budget.isHalfFull()
        || !packet.needsTurn(holdsMuch() ? 0 : smallBytes)
        || lock.call(() -> !pause(session));
  }

  private boolean pause(Session session) {
    Assembly packet = session.assembly();
    boolean crowded = isCrowdedFor(session.client());
    if (session.isClosing() || (!crowded && packet.bytes() <= smallBytes)) {
      return false;
    }
    if (!crowded && latestTurn == null && lines.isEmpty()) {
      giveTurn(session);
      return false;
    }
    diagnostics.slowed("a packet", Limit.ASSEMBLY_BYTES);
    packet.setPaused(true);
    lines.computeIfAbsent(session.client(), c -> new LinkedHashMap<>()).put(session, lock.now());
    rounds.start();
    return true;
  }

  /** A session that is closing is read again, so that its goodbye is heard. */
  void forget(Session session) {
    Map<Session, Long> line = lines.get(session.client());
    if (line != null && line.containsKey(session)) {
      resume(session);
    }
    packetEnded(session);
  }

  private boolean holdsMuch() {
    return heldBytes > budget.limit() / 8;
  }

  /** The third quarter is kept for clients that have no command held. */
  private boolean isCrowdedFor(Client client) {
    int quarters = client.holdings.of(Limit.ASSEMBLY_BYTES) > 0 ? 2 : 3;
    return holdsMuch() && budget.used() > budget.limit() / 4 * quarters;
  }

  private void round() {
    beginTurn();
    long pieces = (budget.limit() / 2 - budget.used()) / PIECE_BYTES;
    for (; pieces > 0 && !lines.isEmpty(); pieces--) {
      resume(lines.values().iterator().next().keySet().iterator().next());
    }
  }

  private void beginTurn() {
    for (Map<Session, Long> line : lines.values()) {
      Map.Entry<Session, Long> first = line.entrySet().iterator().next();
      Session session = first.getKey();
      if (!isCrowdedFor(session.client()) || lock.now() - first.getValue() >= maxWaitNanos) {
        giveTurn(session);
        resume(session);
        return;
      } else if (budget.used() > budget.limit() / 4 * 3) {
        // It is crowded for every client.
        return;
      }
    }
  }

  private void giveTurn(Session session) {
    latestTurn = session;
    session.assembly().giveTurn();
  }

  /** Takes the session out of its client's line, and moves that line to the back. */
  private void resume(Session session) {
    Map<Session, Long> line = requireNonNull(lines.remove(session.client()));
    line.remove(session);
    if (!line.isEmpty()) {
      lines.put(session.client(), line);
    } else if (lines.isEmpty()) {
      rounds.stop();
    }
    session.assembly().setPaused(false);
    if (!session.isClosed()) {
      lock.afterUnlock(session.peer()::resume);
    }
  }
}
