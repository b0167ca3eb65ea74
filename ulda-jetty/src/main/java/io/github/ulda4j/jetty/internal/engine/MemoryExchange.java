package io.github.ulda4j.jetty.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.socket.engineio.server.EngineIoServer;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A polling request that exists only in memory. The library speaks polling through the servlet API
 * and blocks on it, so it never gets a client's real request.
 */
final class MemoryExchange implements InvocationHandler {
  private final String method;
  private final String query;
  private final byte[] body;
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private @Nullable Object attribute;

  private MemoryExchange(String method, @Nullable String sid, String body) {
    this.method = method;
    this.query = "EIO=4&transport=polling" + (sid == null ? "" : "&sid=" + sid);
    this.body = body.getBytes(UTF_8);
  }

  /** Polls a session, or without a sid opens one, and returns the packets at once. */
  static List<String> get(EngineIoServer server, @Nullable String sid) throws IOException {
    return List.of(new MemoryExchange("GET", sid, "").send(server).split("\u001e", -1));
  }

  static void post(EngineIoServer server, String sid, String packet) throws IOException {
    new MemoryExchange("POST", sid, packet).send(server);
  }

  private String send(EngineIoServer server) throws IOException {
    server.handleRequest(as(HttpServletRequest.class), as(HttpServletResponse.class));
    return output.toString(UTF_8);
  }

  private <T> T as(Class<T> type) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method called, @Nullable Object[] arguments) {
    return switch (called.getName()) {
      case "getMethod" -> method;
      case "getQueryString" -> query;
      case "getHeaderNames" -> Collections.emptyEnumeration();
      case "getContentLength" -> body.length;
      case "getInputStream" -> new Input(body);
      case "getOutputStream" -> new Output(output);
      case "getWriter" -> new PrintWriter(Writer.nullWriter());
      case "isAsyncSupported", "isAsyncStarted" -> false;
      case "getAttribute" -> attribute;
      case "setAttribute" -> {
        attribute = arguments[1];
        yield null;
      }
      case "setContentType", "setContentLength" -> null;
      default -> throw new UnsupportedOperationException(called.getName());
    };
  }

  private static final class Input extends ServletInputStream {
    private final ByteArrayInputStream bytes;

    Input(byte[] body) {
      bytes = new ByteArrayInputStream(body);
    }

    @Override
    public int read() {
      return bytes.read();
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      return bytes.read(target, offset, length);
    }

    @Override
    public boolean isFinished() {
      return bytes.available() == 0;
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public void setReadListener(ReadListener listener) {
      throw new UnsupportedOperationException();
    }
  }

  private static final class Output extends ServletOutputStream {
    private final ByteArrayOutputStream bytes;

    Output(ByteArrayOutputStream bytes) {
      this.bytes = bytes;
    }

    @Override
    public void write(int oneByte) {
      bytes.write(oneByte);
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public void setWriteListener(WriteListener listener) {
      throw new UnsupportedOperationException();
    }
  }
}
