package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.ulda4j.CloseReason;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.jetty.internal.codec.EngineFrame;
import io.github.ulda4j.jetty.internal.codec.Violation;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** HTTP polling: at most one GET, held until there is output, and one POST, read as it arrives. */
final class PollingTransport implements Transport {
  private static final String NOOP = "6";
  private static final String CLOSE = "1";

  /** Clients try once, and the library keeps a listener for every attempt. */
  private static final int MAX_UPGRADES = 3;

  private final Connection connection;
  private final AtomicLong bytesWritten = new AtomicLong();
  private volatile boolean cutOff;

  // Nothing is called while the monitor is held.
  @GuardedBy("this")
  private @Nullable Exchange held;

  @GuardedBy("this")
  private @Nullable Exchange claimed;

  @GuardedBy("this")
  private @Nullable PollResponse response;

  @GuardedBy("this")
  private @Nullable PollingPost post;

  @GuardedBy("this")
  private @Nullable Upgrade upgrade;

  @GuardedBy("this")
  private @Nullable Runnable waitingProbe;

  @GuardedBy("this")
  private int upgrades;

  @GuardedBy("this")
  private boolean ended;

  PollingTransport(Connection connection) {
    this.connection = connection;
  }

  @Override
  public void opened(String sid) {
    connection.services().pollingSessions().put(sid, connection);
  }

  @Override
  public void handle(Exchange exchange) {
    String method = exchange.request().getMethod();
    chargeHeaders(exchange.request());
    exchange.ignoreIdleTimeout();
    if (HttpMethod.GET.is(method) && hold(exchange)) {
      // A pong waits behind the client's POST, which a proxy may keep to itself until it is whole.
      connection.noteSignOfLife();
      connection.flush();
      if (isOutputBlocked()) {
        releasePoll();
      }
      return;
    }
    PollingPost started = HttpMethod.POST.is(method) ? beginPost(exchange) : null;
    if (started != null) {
      started.iterate();
      return;
    }
    exchange.refuse(Exchange.Problem.BAD_REQUEST);
    if (!hasEnded() && (HttpMethod.GET.is(method) || HttpMethod.POST.is(method))) {
      connection.close(new Violation("overlapping polling requests"));
    }
  }

  private void chargeHeaders(Request request) {
    long heap = RequestHead.of(request).heap();
    if (heap > HeaderClaims.FREE_BYTES) {
      HeaderClaims.Claim claim = connection.newHeaderClaim();
      Exchange.whenEnded(request, claim::release);
      claim.hold(heap);
    }
  }

  @Override
  public boolean claim() {
    if (!cutOff) {
      return claimHeld();
    }
    if (!connection.session().isClosing()) {
      return false;
    }
    boolean polled = claimHeld();
    if (!polled) {
      connection.session().close(CloseReason.SHUTDOWN);
    }
    return polled;
  }

  /** No further GET can arrive, so the held one is kept until all replies can leave with it. */
  @Override
  public void cutOff() {
    cutOff = true;
    connection.flush();
  }

  @Override
  public void write(List<EngineFrame> frames, Callback callback) {
    long stallNanos = connection.services().settings().nanos(Timeout.OUTPUT_STALL);
    PollResponse started;
    boolean tooLate;
    synchronized (this) {
      started =
          new PollResponse(requireNonNull(claimed), frames, stallNanos, bytesWritten, callback);
      claimed = null;
      response = started;
      tooLate = connection.session().isClosed();
    }
    started.iterate();
    if (tooLate) {
      started.cancel();
    }
  }

  @Override
  public int maxFramesPerWrite() {
    return connection.library() == ClientLibrary.PYTHON
        ? ClientLibrary.PYTHON_MAX_PACKETS
        : MAX_FRAMES_PER_WRITE;
  }

  @Override
  public long progress() {
    return bytesWritten.get();
  }

  /**
   * CLOSE gets a response of its own: JavaScript clients would act on it before the ACKs beside it.
   */
  @Override
  public void finish() {
    write(
        List.of(EngineFrame.text(lastPacket())),
        Callback.from(() -> connection.session().close(CloseReason.CLIENT_CLOSED)));
  }

  @Override
  public void resume() {
    PollingPost paused = post();
    if (paused != null) {
      paused.resume();
    }
  }

  @Override
  public void abort() {
    Exchange poll;
    PollResponse writing;
    synchronized (this) {
      ended = true;
      poll = takeHeld();
      writing = response;
    }
    if (poll != null) {
      poll.reply(200, lastPacket());
    }
    if (writing != null) {
      writing.cancel();
    }
    PollingPost reading = post();
    if (reading != null) {
      reading.iterate();
    }
    Upgrade pending = upgrade();
    if (pending != null) {
      pending.abandon();
    }
  }

  /** After a NOOP, a client that has not left learns of the end when its next poll is refused. */
  private String lastPacket() {
    boolean left = connection.ownCause() == CloseReason.CLIENT_CLOSED;
    return left || connection.library() == ClientLibrary.PYTHON ? NOOP : CLOSE;
  }

  /** Ends the held GET with nothing to say. */
  void releasePoll() {
    Exchange poll = takeHeld();
    if (poll != null) {
      poll.reply(200, NOOP);
    }
  }

  @Override
  public synchronized @Nullable WebSocketTransport beginUpgrade() {
    if (ended || upgrade != null || upgrades++ >= MAX_UPGRADES) {
      return null;
    }
    upgrade = new Upgrade(connection, this);
    return upgrade.socket;
  }

  /** Returns whether this attempt was still under way. */
  synchronized boolean endUpgrade(Upgrade attempt) {
    boolean current = attempt.equals(upgrade);
    if (current) {
      upgrade = null;
      waitingProbe = null;
    }
    return current;
  }

  /** Gives way to the upgrade, unless a POST is still feeding the assembler. */
  boolean retire(Upgrade attempt) {
    synchronized (this) {
      if (ended || post != null || !endUpgrade(attempt)) {
        return false;
      }
      ended = true;
    }
    releasePoll();
    return true;
  }

  /**
   * A client whose probe is answered stops polling until its POST is done, and so gets no ping. The
   * answer therefore waits for the end of a long POST.
   */
  void afterLongPost(Runnable answerProbe) {
    synchronized (this) {
      if (post != null && post.isLong()) {
        waitingProbe = answerProbe;
        return;
      }
    }
    answerProbe.run();
  }

  /** Called before the POST is answered, since the next may follow at once. */
  void endPost() {
    Runnable answerProbe;
    synchronized (this) {
      post = null;
      answerProbe = waitingProbe;
      waitingProbe = null;
    }
    if (answerProbe != null) {
      answerProbe.run();
    }
  }

  /**
   * Once answered, a client cannot go back to polling, so only the heartbeat bounds its upgrade.
   */
  @Override
  public void abandonUpgradeOlderThan(long time) {
    Upgrade pending = upgrade();
    if (pending != null && !pending.isAnswered() && pending.startedAt - time < 0) {
      pending.abandon();
    }
  }

  private synchronized @Nullable Upgrade upgrade() {
    return upgrade;
  }

  private synchronized boolean hold(Exchange poll) {
    boolean free = !ended && held == null;
    held = free ? poll : held;
    return free;
  }

  private synchronized @Nullable PollingPost beginPost(Exchange exchange) {
    if (ended || post != null) {
      return null;
    }
    post = new PollingPost(connection, this, exchange);
    return post;
  }

  private synchronized boolean claimHeld() {
    claimed = takeHeld();
    return claimed != null;
  }

  private synchronized @Nullable Exchange takeHeld() {
    Exchange poll = held;
    held = null;
    return poll;
  }

  private synchronized @Nullable PollingPost post() {
    return post;
  }

  @Override
  public synchronized boolean isOutputBlocked() {
    return upgrade != null && upgrade.isAnswered();
  }

  private synchronized boolean hasEnded() {
    return ended;
  }
}
