package io.github.ulda4j.internal.session;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Budgets;
import io.github.ulda4j.internal.budget.Ranking;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.concurrency.Ticker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides which packets are read on while {@link Limit#ASSEMBLY_BYTES} is short, so that an
 * overload stays in the clients' sockets and closes nobody. Were all packets read side by side, the
 * budget could run out before any had ended.
 *
 * <p>Half of the budget is kept for the one packet that has the turn, which can therefore always
 * end. Any other is read only while it is small, or within its share of the other half. After that
 * it is paused until its turn, and clients take turns one after another.
 *
 * <p>A turn begins once the packet could grow to the largest size beside what others hold. It does
 * not wait for senders that have stopped, nor for long for a client that is over its share. If the
 * budget then runs out, the {@link Ranking} decides who is closed.
 */
public final class Intake {
  /** A packet's share is this fraction of what is left of the shared half. */
  private static final int PACKET_PART = 8;

  /**
   * The largest packet costs 18 MiB where G1 rounds each attachment up: 3/8 of the least default.
   */
  private static final int LARGEST_PACKET_EIGHTHS = 3;

  /** While commands that are held back take more than this fraction, small packets may wait too. */
  private static final int HELD_PART = 8;

  /** A packet that does not grow from one round to the next loses its turn. */
  private static final long ROUND_NANOS = MILLISECONDS.toNanos(100);

  /** How long others wait for a silent sender, or for a client that is over its share. */
  private static final long PATIENCE_NANOS = SECONDS.toNanos(2);

  /** The most that a transport hands over before it can be paused again. */
  private static final int PIECE_BYTES = 64 * 1024;

  private final PipelineLock lock;

  private final Budgets budgets;
  private final Budget budget;
  private final Collection<Session> sessions;
  private final long maxWaitNanos;
  private final Ticker rounds;

  /** The paused sessions of each client, with the next to be served first. */
  private final Map<Client, Set<Session>> paused = new LinkedHashMap<>();

  /** The sessions whose packet has been given a turn, and has not ended yet. */
  private final Set<Session> hadTurn = new LinkedHashSet<>();

  private volatile @Nullable Session turn;
  private volatile long heldBytes;

  /** When the paused sessions began to wait, or a turn last began for which the budget was free. */
  private long movedAt;

  Intake(PipelineLock lock, Budgets budgets, Collection<Session> sessions, long maxWaitNanos) {
    this.lock = lock;

    this.budgets = budgets;
    this.budget = budgets.get(Limit.ASSEMBLY_BYTES);
    this.sessions = sessions;
    this.maxWaitNanos = maxWaitNanos;
    rounds = new Ticker(lock, ROUND_NANOS, this::round);
  }

  /** Charges a command that is held back, or with a negative amount one that no longer is. */
  public void hold(Session session, long bytes) {
    assert lock.isHeld();
    long before = heldBytes;
    heldBytes = before + bytes;
    session.hold(Limit.ASSEMBLY_BYTES, bytes);
    session.assembly().chargeWhole(bytes);
    if (bytes < 0 && turn == null) {
      beginTurn();
    }
  }

  /** The session's packet has ended, and its command has been admitted or held. */
  public void packetEnded(Session session) {
    assert lock.isHeld();
    if (!hadTurn.isEmpty() && hadTurn.remove(session) && (turn == null || session.equals(turn))) {
      turn = null;
      beginTurn();
    }
  }

  /** Any thread may ask. After a no, the transport reads nothing until {@link Peer#resume}. */
  boolean mayReadOn(Session session) {
    // With so little in use, every packet is within its share.
    if (budget.used() <= budget.limit() / (4 * PACKET_PART) || session.equals(turn)) {
      return true;
    }
    long bytes = session.assembly().packetBytes();
    return bytes == 0
        || bytes <= share()
        || (isSmall(bytes) && !holdsMuch())
        || lock.call(() -> !pause(session));
  }

  /** A session that is closing is read again, so that its goodbye is heard. */
  void forget(Session session) {
    if (session.assembly().isPaused()) {
      resume(session);
    }
    packetEnded(session);
  }

  private boolean pause(Session session) {
    if (session.isClosing() || needsNoTurn(session, 0)) {
      return false;
    }
    if (paused.isEmpty()) {
      movedAt = lock.now();
      if (turn == null && canEnd(session, 0)) {
        turn = session;
        hadTurn.add(session);
        return false;
      }
    }
    session.diagnostics().slowed("a packet", Limit.ASSEMBLY_BYTES);
    session.assembly().setPaused(true);
    paused.computeIfAbsent(session.client(), client -> new LinkedHashSet<>()).add(session);
    rounds.start();
    if (turn == null) {
      beginTurn();
    }
    return true;
  }

  /** Whether the packet could be read on without a turn, if it had grown by that much. */
  private boolean needsNoTurn(Session session, long growth) {
    long bytes = session.assembly().packetBytes();
    // A client that has commands held back must not fill the budget with more of them.
    boolean addsToHeld =
        session.client().holdings.of(Limit.ASSEMBLY_BYTES) > 0
            || budget.free() < budget.limit() / HELD_PART;
    return bytes + growth <= share() || (isSmall(bytes) && !(holdsMuch() && addsToHeld));
  }

  private long share() {
    Session current = turn;
    long shared = budget.used() - (current == null ? 0 : current.assembly().packetBytes());
    return (budget.limit() / 2 - shared) / PACKET_PART;
  }

  private boolean isSmall(long bytes) {
    return bytes <= budgets.perConnection(Limit.ASSEMBLY_BYTES);
  }

  private boolean holdsMuch() {
    return heldBytes > budget.limit() / HELD_PART;
  }

  /**
   * Whether the packet could grow to the largest size, if that many bytes of others yield to it.
   */
  private boolean canEnd(Session session, long yielding) {
    return session.assembly().packetBytes() + budget.free() + yielding >= largestPacket();
  }

  private long largestPacket() {
    return budget.limit() / 8 * LARGEST_PACKET_EIGHTHS;
  }

  /** Gives the turn to the next client, or else to a packet that has lost it, if one can end. */
  private void beginTurn() {
    if (paused.isEmpty()) {
      return;
    }
    List<Session> candidates = new ArrayList<>(List.of(firstOf(paused.values().iterator().next())));
    hadTurn.stream().filter(session -> session.assembly().isPaused()).forEach(candidates::add);
    Optional<Session> next = candidates.stream().filter(session -> canEnd(session, 0)).findFirst();
    if (next.isEmpty() && !holdsMuch() && hadTurn.stream().noneMatch(this::isSending)) {
      // Paused packets are all that is in the way, so waiting would free nothing.
      next = candidates.stream().max(comparingLong(session -> session.assembly().packetBytes()));
    }
    if (next.isPresent()) {
      movedAt = lock.now();
      giveTurn(next.get());
    }
  }

  private boolean isSending(Session session) {
    return !session.assembly().isPaused() && !isSilent(session, PATIENCE_NANOS);
  }

  private boolean isSilent(Session session, long nanos) {
    return lock.now() - session.assembly().progressedAt() >= nanos;
  }

  /** Looks at what no release announces: senders that have stopped, and waits that have lasted. */
  private void round() {
    Session current = turn;
    if (current == null
        || isSilent(current, ROUND_NANOS)
        || current.assembly().isStalled(lock.now())) {
      turn = null;
      beginTurn();
    }
    boolean stuck = lock.now() - movedAt >= PATIENCE_NANOS;
    if (!paused.isEmpty() && (turn == null || stuck)) {
      beginTurnAtTheCostOfOthers(stuck);
    }
    resumeWithinShare();
  }

  private void beginTurnAtTheCostOfOthers(boolean stuck) {
    long now = lock.now();
    long silentBytes =
        hadTurn.stream()
            .filter(session -> isSilent(session, PATIENCE_NANOS))
            .map(Session::assembly)
            .filter(packet -> !packet.isStalled(now))
            .mapToLong(Assembly::packetBytes)
            .sum();
    Ranking<Session> ranking = Backlog.rank(sessions, Session::assembly, 0, now);
    ToLongFunction<Object> yielding = ranking.yieldingTo(stuck ? largestPacket() : Long.MAX_VALUE);
    Session current = turn;
    for (Set<Session> line : paused.values()) {
      Session session = firstOf(line);
      long bytes = yielding.applyAsLong(session.client());
      // A sender that moves keeps its turn, unless its own client has to yield to this one.
      boolean mayBegin = current == null || bytes > yielding.applyAsLong(current.client());
      if (mayBegin && canEnd(session, bytes + silentBytes)) {
        giveTurn(session);
        return;
      }
    }
    if (now - movedAt >= maxWaitNanos) {
      movedAt = now;
      giveTurn(firstOf(paused.values().iterator().next()));
    }
  }

  private void resumeWithinShare() {
    long pieces = Math.max(1, (budget.limit() / 2 - budget.used()) / PIECE_BYTES);
    paused.values().stream()
        .flatMap(Set::stream)
        .filter(session -> needsNoTurn(session, PIECE_BYTES))
        .limit(pieces)
        .toList()
        .forEach(this::resume);
  }

  private void giveTurn(Session session) {
    turn = session;
    hadTurn.add(session);
    resume(session);
  }

  /** Takes the session out of its client's line, and moves that line to the back. */
  private void resume(Session session) {
    Set<Session> line = requireNonNull(paused.remove(session.client()));
    line.remove(session);
    if (!line.isEmpty()) {
      paused.put(session.client(), line);
    } else if (paused.isEmpty()) {
      rounds.stop();
    }
    session.assembly().setPaused(false);
    if (!session.isClosed()) {
      lock.afterUnlock(session.peer()::resume);
    }
  }

  private static Session firstOf(Set<Session> line) {
    return line.iterator().next();
  }
}
