package io.github.ulda4j.postgres.internal.socket;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.Properties;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;

/** The sockets of the adapter's own pool, which another thread can always close. */
public final class AbortableSockets {
  /** The property that holds the directory of the server's Unix socket. */
  public static final String DIRECTORY = "ulda.socketDirectory";

  private AbortableSockets() {}

  /** A TCP socket that honours those parameters of libpq which the driver lacks. */
  private static final class TcpSocket extends Socket {
    private final Properties properties;

    TcpSocket(Properties properties) {
      this.properties = properties;
    }

    /**
     * Gives each host the whole timeout, as libpq does. The driver offers only what earlier hosts
     * have left of it, so one silent host would make all the others fail.
     */
    @Override
    public void connect(SocketAddress endpoint, int remainingMillis) throws IOException {
      // Without a linger time, the close of a TLS socket waits for as long as a send is blocked.
      setSoLinger(true, 1);
      if (count("keepalives_idle") > 0) {
        setOption(ExtendedSocketOptions.TCP_KEEPIDLE, count("keepalives_idle"));
      }
      if (count("keepalives_interval") > 0) {
        setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, count("keepalives_interval"));
      }
      if (count("keepalives_count") > 0) {
        setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, count("keepalives_count"));
      }
      String address = properties.getProperty("hostaddr", "");
      int port = ((InetSocketAddress) endpoint).getPort();
      super.connect(
          address.isEmpty() ? endpoint : new InetSocketAddress(address, port),
          count("connectTimeout") * 1000);
    }

    private int count(String name) {
      return Integer.parseInt(properties.getProperty(name, "0"));
    }
  }

  /** Public for the driver, which loads it by name and asks only for unconnected sockets. */
  public static final class Factory extends SocketFactory {
    private final Properties properties;

    public Factory(Properties properties) {
      this.properties = properties;
    }

    @Override
    public Socket createSocket() throws IOException {
      String directory = properties.getProperty(DIRECTORY);
      return directory == null
          ? new TcpSocket(properties)
          : new UnixSocket(directory, properties.getProperty("requirepeer", ""));
    }

    @Override
    public Socket createSocket(String host, int port) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
      throw new UnsupportedOperationException();
    }
  }
}
