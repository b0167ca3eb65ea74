package io.github.ulda4j.jetty.internal.transport;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.SocketChannelEndPoint;
import org.eclipse.jetty.server.ConnectionMetaData;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.Invocable;
import org.jspecify.annotations.Nullable;

/**
 * Lets a WebSocket be read on its selector's thread. Jetty assumes that the reader may block, and
 * changes threads for every read. Ours never blocks, so the handshaker is given a view of the
 * socket that says so. The view is a proxy because {@link EndPoint} has other methods in each
 * Jetty.
 */
final class SelectorReads {
  private final EndPoint socket;

  /** Whether reads come straight from the network, and not through TLS. */
  private final boolean plain;

  private final int readsPerTurn;
  private int reads;
  private Callback wrapped = Callback.NOOP;
  private Callback wrapper = Callback.NOOP;

  private SelectorReads(EndPoint socket) {
    this.socket = socket;
    this.plain = socket instanceof SocketChannelEndPoint;
    this.readsPerTurn = plain ? 4 : 16;
  }

  /** Returns the request that the handshaker is to upgrade. */
  static Request of(Request request) {
    ConnectionMetaData real = request.getConnectionMetaData();
    org.eclipse.jetty.io.Connection http = real.getConnection();
    EndPoint socket = proxy(EndPoint.class, new SelectorReads(http.getEndPoint())::invoke);
    org.eclipse.jetty.io.Connection viewed =
        proxy(
            org.eclipse.jetty.io.Connection.class,
            (method, arguments) ->
                method.getName().equals("getEndPoint") ? socket : method.invoke(http, arguments));
    ConnectionMetaData view =
        new ConnectionMetaData.Wrapper(real) {
          @Override
          public org.eclipse.jetty.io.Connection getConnection() {
            return viewed;
          }
        };
    return new Request.Wrapper(request) {
      @Override
      public ConnectionMetaData getConnectionMetaData() {
        return view;
      }
    };
  }

  private @Nullable Object invoke(Method method, Object[] arguments) throws Exception {
    return switch (method.getName()) {
      case "fill" -> fill((ByteBuffer) arguments[0]);
      case "fillInterested" -> method.invoke(socket, nonBlocking((Callback) arguments[0]));
      default -> method.invoke(socket, arguments);
    };
  }

  /**
   * A plain read that leaves room in the buffer has emptied the socket, so the read with which
   * Jetty would confirm that is skipped. The selector reports whatever has arrived since.
   *
   * <p>The socket also seems empty after a few full reads. Otherwise a client that never stops
   * sending would keep the selector from everyone else.
   */
  private int fill(ByteBuffer buffer) throws IOException {
    int filled = reads == readsPerTurn ? 0 : socket.fill(buffer);
    if (filled <= 0) {
      reads = 0;
    } else {
      reads = plain && buffer.limit() < buffer.capacity() ? readsPerTurn : reads + 1;
    }
    return filled;
  }

  /** A connection always passes the same callback, so it is wrapped once. */
  private Callback nonBlocking(Callback callback) {
    if (!callback.equals(wrapped)) {
      wrapped = callback;
      wrapper =
          Callback.from(
              Invocable.InvocationType.NON_BLOCKING, callback::succeeded, callback::failed);
    }
    return wrapper;
  }

  private interface Handler {
    @Nullable Object invoke(Method method, Object[] arguments) throws Exception;
  }

  private static <T> T proxy(Class<T> type, Handler handler) {
    InvocationHandler unwrapping =
        (proxy, method, arguments) -> {
          try {
            return handler.invoke(method, arguments);
          } catch (InvocationTargetException thrown) {
            throw requireNonNull(thrown.getCause());
          }
        };
    return type.cast(
        Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, unwrapping));
  }
}
