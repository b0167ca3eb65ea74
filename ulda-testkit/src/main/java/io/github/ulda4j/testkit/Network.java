package io.github.ulda4j.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.SocketFactory;
import okhttp3.Call;
import okhttp3.ConnectionPool;
import okhttp3.Dispatcher;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.WebSocket;
import okhttp3.WebSocketListener;
import okio.ByteString;
import org.jspecify.annotations.Nullable;

/** The HTTP calls and the WebSocket of one client, with the libraries' faults worked around. */
final class Network implements Call.Factory, WebSocket.Factory {
  private static final String CLOSE_PACKET = "1";
  private static final String UPGRADE_PACKET = "5";
  private static final ThreadFactory DAEMONS =
      task -> {
        Thread thread = new Thread(task, "ulda-client");
        thread.setDaemon(true);
        return thread;
      };
  private static final ExecutorService CALLS = Executors.newCachedThreadPool(DAEMONS);
  private static final OkHttpClient TEMPLATE =
      new OkHttpClient.Builder()
          .socketFactory(new NoDelaySockets())
          .proxy(Proxy.NO_PROXY)
          .retryOnConnectionFailure(false) // A repeated POST would repeat its commands.
          .readTimeout(Duration.ZERO)
          .writeTimeout(Duration.ZERO)
          .build();

  // A dispatcher runs five calls to a host at once, and a poll or a WebSocket stays one of them.
  private final OkHttpClient http =
      TEMPLATE
          .newBuilder()
          .dispatcher(new Dispatcher(CALLS))
          .connectionPool(new ConnectionPool())
          .build();
  private @Nullable Request lastPoll;
  private volatile boolean cut;
  private volatile boolean upgraded;

  @Override
  public synchronized Call newCall(Request request) {
    if (request.url().queryParameter("sid") != null) {
      lastPoll = request;
    }
    Call call = http.newCall(request);
    if (cut) {
      call.cancel();
    }
    return call;
  }

  @Override
  public synchronized WebSocket newWebSocket(Request request, WebSocketListener listener) {
    WebSocket socket = http.newWebSocket(request, listener);
    if (cut) {
      socket.cancel();
    }
    return new PacedWebSocket(socket);
  }

  boolean isUpgraded() {
    return upgraded;
  }

  boolean isIdle() {
    return http.dispatcher().runningCallsCount() == 0;
  }

  /** Drops every connection without a word, and fails any later call. */
  void cut() {
    synchronized (this) {
      cut = true;
    }
    Waits.until(
        Waits.PATIENCE,
        () -> {
          http.dispatcher().cancelAll();
          return isIdle();
        });
    http.connectionPool().evictAll();
  }

  /** Ends the polling session, if any, whose cut a server would notice only at its ping timeout. */
  synchronized void endPollingSession(Duration patience) {
    if (lastPoll == null) {
      return;
    }
    RequestBody close = RequestBody.create(MediaType.get("text/plain"), CLOSE_PACKET);
    Call call =
        http.newCall(lastPoll.newBuilder().post(close).header("Connection", "close").build());
    lastPoll = null;
    call.timeout().timeout(patience.toNanos(), TimeUnit.NANOSECONDS);
    try {
      call.execute().close();
    } catch (IOException expected) {
      // The server is gone, and the session with it.
    }
  }

  /** OkHttp closes a WebSocket that has 16 MiB to send, so frames wait here for room instead. */
  private final class PacedWebSocket implements WebSocket {
    private static final long MAX_QUEUED = 4 << 20;

    private final WebSocket socket;
    private final ExecutorService writer =
        new ThreadPoolExecutor(0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), DAEMONS);

    PacedWebSocket(WebSocket socket) {
      this.socket = socket;
    }

    private boolean inTurn(Runnable write) {
      writer.execute(
          () -> {
            Waits.until(Duration.ofDays(1), () -> socket.queueSize() < MAX_QUEUED || cut);
            write.run();
          });
      return true;
    }

    @Override
    public boolean send(String text) {
      if (text.equals(UPGRADE_PACKET)) {
        upgraded = true;
      }
      return inTurn(() -> socket.send(text));
    }

    @Override
    public boolean send(ByteString bytes) {
      return inTurn(() -> socket.send(bytes));
    }

    @Override
    public boolean close(int code, @Nullable String reason) {
      return inTurn(() -> socket.close(code, reason));
    }

    @Override
    public void cancel() {
      socket.cancel();
    }

    @Override
    public long queueSize() {
      return socket.queueSize();
    }

    @Override
    public Request request() {
      return socket.request();
    }
  }

  /** A packet is several frames, and Nagle's algorithm would hold all but the first for 40 ms. */
  private static final class NoDelaySockets extends SocketFactory {
    private static Socket noDelay(Socket socket) throws IOException {
      socket.setTcpNoDelay(true);
      return socket;
    }

    @Override
    public Socket createSocket() throws IOException {
      return noDelay(new Socket());
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
      return noDelay(new Socket(host, port));
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
      return noDelay(new Socket(host, port));
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort)
        throws IOException {
      return noDelay(new Socket(host, port, local, localPort));
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort)
        throws IOException {
      return noDelay(new Socket(host, port, local, localPort));
    }
  }
}
