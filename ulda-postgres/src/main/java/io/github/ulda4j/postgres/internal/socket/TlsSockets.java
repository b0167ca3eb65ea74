package io.github.ulda4j.postgres.internal.socket;

import java.io.IOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.Properties;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.postgresql.ssl.LibPQFactory;
import org.postgresql.ssl.WrappedFactory;
import org.postgresql.util.PSQLException;

/**
 * TLS sockets for what the driver's own cannot do: trust the system's authorities, check a
 * certificate although TLS is optional, and bound the protocol's version.
 */
public final class TlsSockets {
  public static final String SYSTEM = "system";
  public static final String OLDEST = "ssl_min_protocol_version";
  public static final String NEWEST = "ssl_max_protocol_version";

  private TlsSockets() {}

  /** Public for the driver, which loads it by name. */
  public static final class Factory extends WrappedFactory {
    private final String oldest;
    private final String newest;

    public Factory(Properties properties) throws PSQLException {
      oldest = properties.getProperty(OLDEST, "TLSv1.2");
      newest = properties.getProperty(NEWEST, "TLSv9");
      String authorities = properties.getProperty("sslrootcert");
      Properties verifying = new Properties(properties);
      if (authorities != null) {
        verifying.setProperty("sslmode", "verify-ca"); // The driver checks the host's name itself.
      }
      factory =
          SYSTEM.equals(authorities)
              ? (SSLSocketFactory) SSLSocketFactory.getDefault()
              : new LibPQFactory(verifying);
    }

    @Override
    public Socket createSocket(Socket plain, String host, int port, boolean autoClose)
        throws IOException {
      SSLSocket socket = (SSLSocket) super.createSocket(plain, host, port, autoClose);
      socket.setEnabledProtocols(
          Arrays.stream(socket.getEnabledProtocols())
              .filter(version -> version.compareTo(oldest) >= 0 && version.compareTo(newest) <= 0)
              .toArray(String[]::new));
      return socket;
    }
  }
}
