package io.github.ulda4j.embedding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.eclipse.jetty.http.HostPortHttpField;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.http.HttpVersion;
import org.eclipse.jetty.http.MetaData;
import org.eclipse.jetty.http2.ErrorCode;
import org.eclipse.jetty.http2.api.Session;
import org.eclipse.jetty.http2.api.Stream;
import org.eclipse.jetty.http2.client.HTTP2Client;
import org.eclipse.jetty.http2.frames.DataFrame;
import org.eclipse.jetty.http2.frames.HeadersFrame;
import org.eclipse.jetty.http2.frames.ResetFrame;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;

/**
 * Lets the test's client, which speaks HTTP/1.1, reach a host as a browser does: each of its
 * requests and WebSockets becomes a stream of one HTTP/2 connection.
 */
final class Http2Gateway implements AutoCloseable {
  private static final String WEBSOCKET_KEY = "Sec-WebSocket-Key";
  private static final List<String> ONLY_HTTP_1 =
      List.of("Host", "Connection", "Upgrade", WEBSOCKET_KEY);

  private final ServerSocket entrance = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HTTP2Client client = new HTTP2Client();
  private final Session session;

  Http2Gateway(URI host) throws IOException {
    LifeCycle.start(client);
    InetSocketAddress address = new InetSocketAddress(host.getHost(), host.getPort());
    session = client.connect(address, new Session.Listener() {}).join();
    threads.execute(this::accept);
  }

  URI uri() {
    return URI.create("http://127.0.0.1:" + entrance.getLocalPort());
  }

  int openStreams() {
    return session.getStreams().size();
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    threads.shutdownNow();
    LifeCycle.stop(client);
  }

  private void accept() {
    try {
      while (true) {
        threads.execute(new Relay(entrance.accept())::sendRequest);
      }
    } catch (IOException | RejectedExecutionException closed) {
      // The test has ended.
    }
  }

  /** Returns the answer to a WebSocket's key, as RFC 6455 defines it. */
  private static String accepting(String key) throws NoSuchAlgorithmException {
    byte[] text = (key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(ISO_8859_1);
    return Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-1").digest(text));
  }

  private static String readLine(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n' && next >= 0; next = in.read()) {
      line.append((char) next);
    }
    return line.toString().strip();
  }

  /** One socket, which carries one request. */
  private final class Relay implements Stream.Listener {
    private final Socket socket;
    private final HttpFields.Mutable headers = HttpFields.build();
    private final CompletableFuture<HeadersFrame> response = new CompletableFuture<>();
    private final Semaphore readable = new Semaphore(0);

    Relay(Socket socket) {
      this.socket = socket;
    }

    @Override
    public void onHeaders(Stream stream, HeadersFrame frame) {
      response.complete(frame);
    }

    @Override
    public void onDataAvailable(Stream stream) {
      readable.release();
    }

    @Override
    public void onClosed(Stream stream) {
      response.cancel(false);
      readable.release();
    }

    void sendRequest() {
      try (socket) {
        socket.setTcpNoDelay(true);
        InputStream in = socket.getInputStream();
        String[] request = readLine(in).split(" ");
        for (String line = readLine(in); !line.isEmpty(); line = readLine(in)) {
          String[] field = line.split(": ", 2);
          headers.add(field[0], field[1]);
        }
        Stream stream = open(request[0], request[1]);
        threads.execute(() -> returnResponse(stream));
        sendBody(in, stream);
      } catch (IOException | CompletionException | RejectedExecutionException ended) {
        // The client sees its socket close.
      }
    }

    private Stream open(String method, String target) {
      HttpFields.Mutable sent = HttpFields.build(headers);
      ONLY_HTTP_1.forEach(sent::remove);
      HostPortHttpField host = new HostPortHttpField(headers.get("Host"));
      HttpURI uri = HttpURI.from("http://" + host.getValue() + target);
      MetaData.Request request =
          isWebSocket()
              ? new MetaData.ConnectRequest("http", host, target, sent, "websocket")
              : new MetaData.Request(method, uri, HttpVersion.HTTP_2, sent);
      return session.newStream(new HeadersFrame(request, null, bodyLength() == 0), this).join();
    }

    /** A client that closes its socket before the response has ended cancels the stream. */
    private void sendBody(InputStream in, Stream stream) throws IOException {
      byte[] piece = new byte[64 * 1024];
      long left = bodyLength();
      try {
        for (int length = in.read(piece); length >= 0; length = in.read(piece)) {
          left -= length;
          ByteBuffer data = ByteBuffer.wrap(piece, 0, length);
          stream.data(new DataFrame(stream.getId(), data, left == 0)).join();
        }
      } finally {
        if (!stream.isClosed()) {
          int cancel = ErrorCode.CANCEL_STREAM_ERROR.code;
          stream.reset(new ResetFrame(stream.getId(), cancel), Callback.NOOP);
        }
      }
    }

    private void returnResponse(Stream stream) {
      try (OutputStream out = socket.getOutputStream()) {
        HeadersFrame frame = response.join();
        out.write(head((MetaData.Response) frame.getMetaData()).getBytes(ISO_8859_1));
        for (boolean ended = frame.isEndStream(); !ended; ) {
          Stream.Data data = stream.readData();
          if (data == null) {
            stream.demand();
            readable.acquire();
          } else {
            out.write(BufferUtil.toArray(data.frame().getByteBuffer()));
            ended = data.frame().isEndStream();
            data.release();
          }
        }
      } catch (Exception ended) {
        // The client sees its socket close.
      }
    }

    private String head(MetaData.Response answer) throws NoSuchAlgorithmException {
      HttpFields.Mutable fields = HttpFields.build(answer.getHttpFields());
      boolean switches = isWebSocket() && answer.getStatus() == 200;
      fields.put("Connection", switches ? "Upgrade" : "close");
      if (switches) {
        fields.put("Upgrade", "websocket");
        fields.put("Sec-WebSocket-Accept", accepting(headers.get(WEBSOCKET_KEY)));
      }
      StringBuilder head = new StringBuilder("HTTP/1.1 ");
      head.append(switches ? 101 : answer.getStatus()).append(" Relayed\r\n");
      for (HttpField field : fields) {
        head.append(field).append("\r\n");
      }
      return head.append("\r\n").toString();
    }

    private long bodyLength() {
      return isWebSocket() ? Long.MAX_VALUE : Math.max(0, headers.getLongField("Content-Length"));
    }

    private boolean isWebSocket() {
      return headers.contains(WEBSOCKET_KEY);
    }
  }
}
