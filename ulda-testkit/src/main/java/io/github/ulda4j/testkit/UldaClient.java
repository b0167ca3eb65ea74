package io.github.ulda4j.testkit;

import io.github.ulda4j.Action;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * A blocking client for tests, on the stock Java Socket.IO client.
 *
 * <pre>{@code
 * OwnedRecord note = author.create(OwnedRecord.random());
 * watcher.read(note.id());
 *
 * author.update(note.advance());
 *
 * assertThat(watcher.awaitChange()).isEqualTo(Notification.of(note.current()));
 * assertThat(author.call(Command.update(List.of(note.current()))))
 *     .isEqualTo(Reply.refused(ErrorCode.CONFLICT));
 * }</pre>
 *
 * <p>The methods that are named after commands expect success, and throw {@link AssertionError}
 * otherwise. To see any outcome, use {@link #call} or {@link #send}. A wait that times out, and
 * anything from the server that breaks the protocol, is an {@code AssertionError} too. A client can
 * be used from several threads.
 */
public final class UldaClient implements AutoCloseable {
  /** The payload size up to which any 64 entries fit one packet. */
  private static final int APPENDABLE =
      ProtocolLimits.MAX_BINARY / ProtocolLimits.MAX_ENTRIES - ProtocolLimits.MAX_WITNESS;

  private final Connection connection;
  private final Duration timeout;

  UldaClient(Connection connection, Duration timeout) {
    this.connection = connection;
    this.timeout = timeout;
  }

  /**
   * Begins the settings of a client.
   *
   * @param server such as {@code http://127.0.0.1:8080}, with the context path if there is one
   * @return the builder
   */
  public static ClientBuilder builder(URI server) {
    return new ClientBuilder(server, client -> {});
  }

  void awaitAdmission() {
    boolean admitted = false;
    try {
      admitted = await(connection.connected, "a connection");
    } finally {
      if (!admitted) {
        close();
      }
    }
    if (!admitted) {
      throw new ConnectionRefusedException(connection.ended.join());
    }
  }

  /**
   * Sends a command without waiting. The commands of one thread leave in order.
   *
   * @param command the command
   * @return its reply, which is completed on a thread that must not be blocked
   */
  public CompletableFuture<Reply> send(Command command) {
    return connection.send(command);
  }

  /**
   * Sends a command, and waits until it is answered or the connection ends.
   *
   * @param command the command
   * @return how it ended
   */
  public Reply call(Command command) {
    return await(send(command), "the reply to " + command);
  }

  /**
   * Sends a command that does not ask for a reply.
   *
   * @param command the command
   */
  public void emit(Command command) {
    connection.emit(command);
  }

  /** Makes one round trip. */
  public void hello() {
    call(Command.hello()).requireOk();
  }

  /**
   * Creates one record, by an upload if it is too large for an ordinary command.
   *
   * @param record the record
   * @return the same record, which now has its ID
   */
  public OwnedRecord create(OwnedRecord record) {
    return create(List.of(record)).get(0);
  }

  /**
   * Creates any number of records of any size, with one command or upload for each 64.
   *
   * @param records the records
   * @return the same records, which now have their IDs
   */
  public List<OwnedRecord> create(List<OwnedRecord> records) {
    for (int at = 0; at < records.size(); at += ProtocolLimits.MAX_ENTRIES) {
      List<OwnedRecord> group =
          records.subList(at, Math.min(at + ProtocolLimits.MAX_ENTRIES, records.size()));
      List<Entry> entries = group.stream().map(OwnedRecord::current).toList();
      Command command =
          fitsOnePacket(entries)
              ? Command.create(entries)
              : Command.commit(stage(Action.CREATE, entries));
      List<Long> ids = call(command).ids();
      Json.require(ids.size() == group.size(), "an ID for each new record");
      for (int i = 0; i < ids.size(); i++) {
        group.get(i).created(ids.get(i));
      }
    }
    return records;
  }

  /**
   * Reads records with one ordinary command, and so watches them.
   *
   * @param ids their IDs
   * @return the records, in the same order
   */
  public List<Entry> read(long... ids) {
    return call(Command.read(ids)).entries();
  }

  /**
   * Reads a record of any size in pieces, and so watches it.
   *
   * @param id its ID
   * @return the record
   */
  public Entry readLarge(long id) {
    Assembly assembly = new Assembly(call(Command.readFragment(id, 0)).fragment());
    while (!assembly.isComplete()) {
      assembly.add(call(Command.readFragment(id, assembly.received())).fragment());
    }
    return assembly.entry();
  }

  /**
   * Updates records in one commit, by an upload if they do not fit an ordinary command.
   *
   * @param entries the updates
   */
  public void update(Entry... entries) {
    List<Entry> all = List.of(entries);
    call(fitsOnePacket(all) ? Command.update(all) : Command.commit(stage(Action.UPDATE, all)))
        .requireOk();
  }

  /**
   * Deletes records in one commit, by an upload if they do not fit an ordinary command.
   *
   * @param entries deletions, and any updates that go with them
   */
  public void delete(Entry... entries) {
    List<Entry> all = List.of(entries);
    call(fitsOnePacket(all) ? Command.delete(all) : Command.commit(stage(Action.DELETE, all)))
        .requireOk();
  }

  /**
   * Begins an upload and sends all of it, the large entries in pieces.
   *
   * @param action what its commit will do
   * @param entries any number of entries of any size
   * @return the token for {@link Command#commit}
   */
  public String stage(Action action, List<Entry> entries) {
    String token = call(Command.begin(action, entries.size())).token();
    for (int from = 0; from < entries.size(); ) {
      List<Entry> small =
          entries.subList(from, entries.size()).stream()
              .limit(ProtocolLimits.MAX_ENTRIES)
              .takeWhile(entry -> length(entry) <= APPENDABLE)
              .toList();
      if (small.isEmpty()) {
        sendParts(token, entries.get(from++));
      } else {
        call(Command.append(token, small)).requireOk();
        from += small.size();
      }
    }
    return token;
  }

  private void sendParts(String token, Entry entry) {
    byte[] payload = Objects.requireNonNull(entry.payload());
    for (int offset = 0; offset < payload.length; offset += ProtocolLimits.MAX_FRAGMENT) {
      byte[] piece =
          Arrays.copyOfRange(
              payload, offset, Math.min(offset + ProtocolLimits.MAX_FRAGMENT, payload.length));
      Entry part = new Entry(entry.id(), entry.witness(), piece);
      call(Command.part(token, new Fragment(part, payload.length, offset))).requireOk();
    }
  }

  /** Ends the session and its subscriptions. The connection stays open. */
  public void closeSession() {
    call(Command.closeSession()).requireOk();
  }

  /**
   * Takes the next notification, and waits for it if need be.
   *
   * @return the notification
   */
  public Notification awaitChange() {
    Waits.until(timeout, () -> !connection.inbox.received().isEmpty() || !isConnected());
    Notification next = connection.inbox.received().poll();
    if (next == null) {
      throw new AssertionError(
          "no notification came " + (isConnected() ? "within " + timeout : "before a disconnect"));
    }
    return next;
  }

  /**
   * Takes every notification that this server has sent so far. It makes a round trip first, so an
   * empty result shows that there was none.
   *
   * @return the notifications, oldest first
   * @throws AssertionError if the connection has ended; see {@link #takeChanges()}
   */
  public List<Notification> drainChanges() {
    if (call(Command.hello()).equals(Reply.UNANSWERED)) {
      throw new AssertionError("the client was disconnected, so it may have missed notifications");
    }
    return takeChanges();
  }

  /**
   * Takes the notifications that have arrived, with no round trip. After a disconnect, these are
   * all that there will be.
   *
   * @return the notifications, oldest first
   */
  public List<Notification> takeChanges() {
    return Stream.generate(connection.inbox.received()::poll).takeWhile(Objects::nonNull).toList();
  }

  /** Waits until a client with {@link Transport#UPGRADE} has moved to its WebSocket. */
  public void awaitUpgrade() {
    if (!Waits.until(timeout, connection.network::isUpgraded)) {
      throw new AssertionError("there was no upgrade within " + timeout);
    }
  }

  /**
   * Waits until the connection has ended.
   *
   * @return the Socket.IO client's reason, such as {@code transport close}
   */
  public String awaitDisconnect() {
    return await(connection.ended, "a disconnect");
  }

  /**
   * Tells whether the connection is open, as far as the client has heard.
   *
   * @return false once it has ended
   */
  public boolean isConnected() {
    return !connection.ended.isDone();
  }

  /**
   * Drops the connection without a goodbye, as a crash would. Over polling, the server may not
   * notice until its ping times out or {@link #close()} is called.
   */
  public void abort() {
    connection.abort();
  }

  /** Disconnects. Commands that are still waiting end as {@link Reply#UNANSWERED}. */
  @Override
  public void close() {
    connection.close();
  }

  private static boolean fitsOnePacket(List<Entry> entries) {
    return entries.size() <= ProtocolLimits.MAX_ENTRIES
        && entries.stream().allMatch(entry -> length(entry) <= ProtocolLimits.MAX_ATTACHMENT)
        && entries.stream().mapToLong(entry -> entry.witness().length + length(entry)).sum()
            <= ProtocolLimits.MAX_BINARY;
  }

  private static long length(Entry entry) {
    return entry.payload() == null ? 0 : entry.payload().length;
  }

  private <T> T await(Future<T> future, String what) {
    try {
      return future.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new AssertionError("waited " + timeout + " for " + what, e);
    } catch (ExecutionException e) {
      throw new AssertionError("could not read " + what, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("interrupted while waiting for " + what, e);
    }
  }
}
