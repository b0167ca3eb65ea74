package io.github.ulda4j.cluster;

import static org.awaitility.Awaitility.await;

import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.cluster.Event.Outcome;
import io.github.ulda4j.postgres.TcpProxy;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.Entry;
import io.github.ulda4j.testkit.Fragment;
import io.github.ulda4j.testkit.Notification;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A connection, through a proxy of its own, that sends one command at a time and records it. */
final class Client implements AutoCloseable {
  /** How long a commit may take to reach a watcher: the feed's limit, and some for a busy CPU. */
  private static final Duration LAG = Duration.ofSeconds(15);

  private static final long NOTHING_DUE = Long.MIN_VALUE;

  /** Each step of an upload is judged against what is stored. */
  private static final List<ErrorCode> STAGING_REFUSALS =
      List.of(ErrorCode.TOO_LARGE, ErrorCode.NOT_FOUND, ErrorCode.STORAGE_ERROR);

  final Server server;
  private final History history;
  private final TcpProxy proxy;
  private final UldaClient client;
  private final List<Event> transcript;
  private final Map<Long, Version> watched = new HashMap<>();
  private final Set<Long> forgotten = new HashSet<>();
  private volatile boolean losingAck;

  Client(History history, Server server, URI url, Transport transport) {
    this.history = history;
    this.server = server;
    proxy = new TcpProxy(new InetSocketAddress(url.getHost(), url.getPort()));
    try {
      client =
          Login.as("racer", URI.create("http://127.0.0.1:" + proxy.port()))
              .transport(transport)
              .connect();
    } catch (RuntimeException e) {
      proxy.close();
      throw e;
    }
    transcript = history.newTranscript();
  }

  /** Creates records, and returns their IDs unless that failed. */
  List<Long> create(int count, int size) {
    Event.Write write = write(history.create(count, size), size >= Version.LARGE);
    return write.versions().stream().map(Version::id).filter(id -> id != 0).toList();
  }

  Outcome update(List<Long> ids) {
    return write(history.update(ids, Version.SMALL), false).outcome();
  }

  Event.Write write(List<Version> draft, boolean staged) {
    long sentAt = history.now();
    Reply reply = send(draft, staged);
    Outcome outcome = Outcome.of(reply);
    List<Version> versions = draft;
    if (outcome == Outcome.OK && draft.get(0).id() == 0) {
      List<Long> ids = reply.ids();
      versions =
          IntStream.range(0, draft.size()).mapToObj(i -> draft.get(i).withId(ids.get(i))).toList();
    }
    Event.Write write = new Event.Write(versions, outcome, sentAt, history.now());
    transcript.add(write);
    server.count(outcome);
    if (outcome == Outcome.OK) {
      versions.forEach(this::learn);
    }
    listen();
    return write;
  }

  List<Version> read(List<Long> ids) {
    long sentAt = history.now();
    Reply reply = client.call(Command.read(ids.stream().mapToLong(id -> id).toArray()));
    List<Version> found =
        reply.isOk() ? reply.entries().stream().map(Version::of).toList() : List.of();
    return record(new Event.Read(ids, found, Outcome.of(reply), sentAt, history.now()));
  }

  /** Reads a record of any size. Its first fragment already subscribes to it. */
  List<Version> readLarge(long id) {
    long sentAt = history.now();
    Reply reply = client.call(Command.readFragment(id, 0));
    Outcome outcome = Outcome.of(reply);
    List<Version> found = reply.isOk() ? List.of(finishReading(reply.fragment())) : List.of();
    return record(new Event.Read(List.of(id), found, outcome, sentAt, history.now()));
  }

  /** Takes the notifications that have been sent so far. */
  void listen() {
    listen(history.now() - LAG.toNanos());
  }

  /** Once nobody writes, waits for the last notifications or for a disconnect. */
  void catchUp() {
    catchUp(history.now());
  }

  void catchUp(long quietSince) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Cluster.PATIENCE)
        .until(
            () -> {
              listen();
              return !isConnected() || isCurrent() || history.now() - quietSince > LAG.toNanos();
            });
    listen(quietSince);
  }

  boolean watches(long id) {
    return watched.containsKey(id);
  }

  List<Event.Changed> notifications() {
    return transcript.stream()
        .filter(Event.Changed.class::isInstance)
        .map(Event.Changed.class::cast)
        .toList();
  }

  boolean isConnected() {
    return client.isConnected();
  }

  /** Drops the connection, whatever it is doing. Any thread may call this. */
  void cut() {
    proxy.refuse();
  }

  /** Lets the next write through, and drops the connection in place of what comes back. */
  void loseNextAck() {
    losingAck = true;
  }

  @Override
  public void close() {
    client.abort();
    proxy.close();
  }

  private Reply send(List<Version> draft, boolean staged) {
    List<Entry> entries = draft.stream().map(Version::entry).toList();
    Action action =
        draft.get(0).id() == 0
            ? Action.CREATE
            : draft.stream().anyMatch(Version::isDeletion) ? Action.DELETE : Action.UPDATE;
    Command command;
    try {
      command = staged ? Command.commit(client.stage(action, entries)) : ordinary(action, entries);
    } catch (AssertionError stagingFailed) {
      for (ErrorCode code : STAGING_REFUSALS) {
        if (String.valueOf(stagingFailed.getMessage()).endsWith(Reply.refused(code).toString())) {
          return Reply.refused(code);
        }
      }
      if (client.call(Command.hello()).isOk()) {
        throw stagingFailed;
      }
      // An upload that is never committed must have no effect, like a refused write.
      return Reply.refused(ErrorCode.NOT_READY);
    }
    if (losingAck) {
      proxy.swallowReplyTo(new byte[0]);
    }
    return client.call(command);
  }

  private static Command ordinary(Action action, List<Entry> entries) {
    return switch (action) {
      case CREATE -> Command.create(entries);
      case DELETE -> Command.delete(entries);
      default -> Command.update(entries);
    };
  }

  private Version finishReading(Fragment first) {
    long id = first.entry().id();
    ByteArrayOutputStream payload = new ByteArrayOutputStream();
    payload.writeBytes(first.entry().payload());
    while (payload.size() < first.total()) {
      Reply reply = client.call(Command.readFragment(id, payload.size()));
      if (Outcome.of(reply) != Outcome.OK) {
        break;
      }
      payload.writeBytes(reply.fragment().entry().payload());
    }
    Entry received = new Entry(id, first.entry().witness(), payload.toByteArray());
    return Version.of(received, Math.toIntExact(first.total()));
  }

  private List<Version> record(Event.Read read) {
    transcript.add(read);
    read.found().forEach(this::learn);
    if (read.outcome() == Outcome.NOT_FOUND && read.ids().size() == 1) {
      history.learnGone(read.ids().get(0));
    }
    listen();
    return read.found();
  }

  private void listen(long due) {
    boolean answered = !client.call(Command.hello()).equals(Reply.UNANSWERED);
    for (Notification notification : client.takeChanges()) {
      List<Version> updated = notification.updated().stream().map(Version::of).toList();
      transcript.add(
          new Event.Changed(
              updated, notification.deleted(), notification.fragmented(), history.now()));
      updated.forEach(this::learn);
      notification.deleted().forEach(this::forget);
    }
    transcript.add(new Event.Drained(answered ? due : NOTHING_DUE));
  }

  private void learn(Version version) {
    if (version.isDeletion()) {
      forget(version.id());
    } else if (!forgotten.contains(version.id())) {
      history.learn(version);
      watched.merge(version.id(), version, (old, seen) -> seen.age() > old.age() ? seen : old);
    }
  }

  private void forget(long id) {
    history.learnGone(id);
    watched.remove(id);
    forgotten.add(id);
  }

  private boolean isCurrent() {
    return watched.values().stream()
        .allMatch(seen -> !history.isGone(seen.id()) && seen.equals(history.newest(seen.id())));
  }
}
