package io.github.ulda4j.postgres.internal.url;

import io.github.ulda4j.postgres.internal.socket.AbortableSockets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a URL's servers listen. As in libpq, hosts and ports are two lists, which the parameters
 * host and port replace separately, and a single port applies to every host.
 *
 * @param hosts the addresses as the driver wants them in its URL
 * @param socketDirectory the directory of the Unix sockets that stand in for those addresses
 */
public record Addresses(String hosts, @Nullable String socketDirectory) {
  private static final int DEFAULT_PORT = 5432;
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:\\[(?<ipv6>[^]]+)]|(?<host>[^:\\[]*))(?::(?<port>\\d*))?");
  private static final Pattern HOST_NAME = Pattern.compile("[\\w.-]+");
  private static final Pattern IPV6 = Pattern.compile("\\p{XDigit}*:\\p{XDigit}*:[\\w:.%]*");

  /** Only {@link AbortableSockets} acts on these, so another socket factory would ignore them. */
  private static final List<String> SOCKET_PARAMETERS =
      List.of("hostaddr", "keepalives_count", "keepalives_idle", "keepalives_interval");

  /** Reads the part of a URL between the login and the database. */
  static void readAuthority(String authority, UrlParameters parameters) {
    List<String> hosts = new ArrayList<>();
    List<String> ports = new ArrayList<>();
    for (String address : authority.split(",", -1)) {
      Matcher parts = HOST_AND_PORT.matcher(address);
      if (!parts.matches()) {
        throw DatabaseUrl.malformed("its host or port is malformed");
      }
      String ipv6 = parts.group("ipv6");
      hosts.add(ipv6 == null ? DatabaseUrl.decode(parts.group("host")) : ipv6.replace("%25", "%"));
      ports.add(Objects.toString(parts.group("port"), ""));
    }
    parameters.putUnlessEmpty("host", String.join(",", hosts));
    parameters.putUnlessEmpty("port", String.join(",", ports));
  }

  static Addresses take(UrlParameters parameters, LibpqDefaults defaults) {
    List<String> hosts = list(parameters.take(parameters.has("host") ? "host" : "hostaddr"));
    List<String> ports = list(parameters.take("port"));
    if (ports.size() != 1 && ports.size() != hosts.size()) {
      throw parameters.refusal(
          "port", "must be one for all hosts or one for each: there are " + hosts.size());
    }
    List<String> addresses = new ArrayList<>();
    List<String> directories = new ArrayList<>();
    for (int i = 0; i < hosts.size(); i++) {
      String port = ports.get(ports.size() == 1 ? 0 : i).strip();
      int number = portNumber(port);
      String host = hosts.get(i).isEmpty() ? defaults.host(number) : hosts.get(i);
      if (host.startsWith("/")) {
        directories.add(host);
        host = "localhost";
      }
      addresses.add(forUrl(host) + (port.isEmpty() ? "" : ":" + number));
    }
    String directory = directories.isEmpty() ? null : directories.get(0);
    if (directory != null && Collections.frequency(directories, directory) != hosts.size()) {
      throw parameters.refusal("host", "cannot list a socket directory beside other hosts");
    }
    checkSocketParameters(parameters, hosts.size(), directory != null);
    return new Addresses(String.join(",", addresses), directory);
  }

  @Override
  public String toString() {
    return socketDirectory == null ? hosts : hosts.replace("localhost", socketDirectory);
  }

  private static void checkSocketParameters(UrlParameters parameters, int hosts, boolean unix) {
    String address = parameters.get("hostaddr");
    if (address != null && (hosts > 1 || unix || address.contains(","))) {
      throw parameters.refusal("hostaddr", "is supported alone, or beside a single host name");
    }
    if (unix && parameters.has("socketFactory")) {
      throw parameters.refusal("socketFactory", "cannot be combined with a socket directory");
    }
    parameters.refuseBeside("socketFactory", SOCKET_PARAMETERS);
  }

  private static List<String> list(@Nullable String commaSeparated) {
    return List.of(Objects.toString(commaSeparated, "").split(",", -1));
  }

  private static String forUrl(String host) {
    if (IPV6.matcher(host).matches()) {
      return "[" + host + "]";
    }
    if (!HOST_NAME.matcher(host).matches()) {
      throw DatabaseUrl.malformed("its host is no name, IP address or absolute directory");
    }
    return host;
  }

  private static int portNumber(String port) {
    if (port.isEmpty()) {
      return DEFAULT_PORT;
    }
    int number = port.matches("\\d{1,5}") ? Integer.parseInt(port) : 0;
    if (number < 1 || number > 65_535) {
      throw DatabaseUrl.malformed("its port must be from 1 to 65535");
    }
    return number;
  }
}
