package io.github.ulda4j.testkit;

import io.socket.client.IO;
import io.socket.client.Manager;
import io.socket.client.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.json.JSONObject;

/** One Socket.IO connection, with a future for everything that can happen to it. */
final class Connection {
  private static final Duration GOODBYE = Duration.ofSeconds(2);

  final Inbox inbox = new Inbox();
  final Network network = new Network();
  final CompletableFuture<Boolean> connected = new CompletableFuture<>();

  /** Completes with the library's reason. */
  final CompletableFuture<String> ended = new CompletableFuture<>();

  private final Map<Object, CompletableFuture<Reply>> pending = new ConcurrentHashMap<>();
  private final Socket socket;
  private volatile boolean transportOpen;
  private volatile boolean aborted;

  Connection(URI server, IO.Options options) {
    options.forceNew = true;
    options.reconnection = false;
    options.timeout = -1; // The library would start a timer thread that keeps the JVM alive.
    options.callFactory = network;
    options.webSocketFactory = network;
    socket = IO.socket(server, options);
    socket.io().on(Manager.EVENT_OPEN, none -> transportOpen = true);
    socket.io().on(Manager.EVENT_CLOSE, reason -> transportOpen = false);
    socket.on(Socket.EVENT_CONNECT, none -> connected.complete(true));
    socket.on(Socket.EVENT_CONNECT_ERROR, error -> end(describe(error[0])));
    socket.on(Socket.EVENT_DISCONNECT, reason -> end(String.valueOf(reason[0])));
    socket.onAnyIncoming(inbox::accept);
    socket.connect();
  }

  private static String describe(Object error) {
    if (error instanceof JSONObject refusal) {
      return refusal.optString("message");
    }
    if (error instanceof Throwable failure && failure.getCause() != null) {
      return failure.getMessage() + ": " + failure.getCause().getMessage();
    }
    return String.valueOf(error);
  }

  private void end(String reason) {
    ended.complete(reason);
    connected.complete(false);
    pending.values().forEach(reply -> reply.complete(Reply.UNANSWERED));
  }

  CompletableFuture<Reply> send(Command command) {
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    Object key = new Object();
    pending.put(key, reply);
    if (ended.isDone()) {
      reply.complete(Reply.UNANSWERED);
    } else {
      socket.emit(command.event, command.arguments, arguments -> answer(reply, arguments));
    }
    return reply.whenComplete((value, failure) -> pending.remove(key));
  }

  private static void answer(CompletableFuture<Reply> reply, Object[] arguments) {
    try {
      reply.complete(Reply.of(arguments));
    } catch (AssertionError e) {
      reply.completeExceptionally(e);
    }
  }

  void emit(Command command) {
    socket.emit(command.event, command.arguments, null);
  }

  void close() {
    // Told to close a second time, the library never reports that the transport has closed.
    if (!ended.isDone()) {
      socket.close();
    }
    boolean orderly = !aborted && Waits.until(GOODBYE, () -> !transportOpen && network.isIdle());
    cut();
    if (!orderly) {
      network.endPollingSession(GOODBYE);
    }
  }

  void abort() {
    aborted = true;
    cut();
  }

  private void cut() {
    network.cut();
    transportOpen = false;
    socket.close();
    end("io client disconnect");
  }
}
