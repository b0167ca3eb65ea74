package io.github.ulda4j.jetty.internal.transport;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.jspecify.annotations.Nullable;

/** Finds a client's address, through the proxies that the host trusts. It never asks DNS. */
public final class TrustedProxies {
  private static final Pattern IPV4 = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}");
  private static final Pattern IPV6 = Pattern.compile("[\\p{XDigit}:.]{2,45}");
  private static final Pattern NETWORK = Pattern.compile("([^/]+)(?:/(\\d{1,3}))?");
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):[\\w.-]+");
  private static final Pattern FOR = Pattern.compile("(?i)(?:^|;)\\s*+for=\"?([^\";]*)");

  private final List<Network> networks;

  private TrustedProxies(List<Network> networks) {
    this.networks = networks;
  }

  /** Throws {@link IllegalArgumentException} for anything but an address or a network. */
  public static TrustedProxies of(List<String> proxies) {
    return new TrustedProxies(proxies.stream().map(Network::parse).toList());
  }

  boolean includes(SocketAddress peer) {
    return includes(addressOf(peer));
  }

  /**
   * Returns null if the peer has no IP address, or is a trusted proxy that does not tell the
   * client's.
   */
  @Nullable InetAddress clientOf(SocketAddress peer, HttpFields headers) {
    InetAddress direct = addressOf(peer);
    if (!includes(direct)) {
      return direct;
    }
    List<String> common = hops(headers, HttpHeader.X_FORWARDED_FOR);
    List<String> standard =
        hops(headers, HttpHeader.FORWARDED).stream().map(TrustedProxies::forParameter).toList();
    InetAddress client = lastUntrusted(common.isEmpty() ? standard : common);
    // A proxy that writes one of the headers passes the other on, as the client made it up.
    return standard.isEmpty() || Objects.equals(client, lastUntrusted(standard)) ? client : direct;
  }

  /** Each proxy adds its own peer at the end, so what precedes an untrusted one may be made up. */
  private @Nullable InetAddress lastUntrusted(List<String> hops) {
    InetAddress address = null;
    for (int i = hops.size() - 1; i >= 0; i--) {
      Matcher withPort = WITH_PORT.matcher(hops.get(i));
      address = literal(withPort.matches() ? withPort.group(1) : hops.get(i));
      if (!includes(address)) {
        break;
      }
    }
    return address;
  }

  private boolean includes(@Nullable InetAddress address) {
    return address != null && networks.stream().anyMatch(network -> network.contains(address));
  }

  /** Quotes are not honoured, since a client's open one would swallow what a proxy has added. */
  private static List<String> hops(HttpFields headers, HttpHeader name) {
    return headers.getValuesList(name).stream()
        .flatMap(line -> Arrays.stream(line.split(",")))
        .map(String::strip)
        .filter(hop -> !hop.isEmpty())
        .toList();
  }

  private static String forParameter(String hop) {
    Matcher parameter = FOR.matcher(hop);
    return parameter.find() ? parameter.group(1).strip() : "";
  }

  /** Jetty's ForwardedRequestCustomizer leaves the address that it has found unresolved. */
  private static @Nullable InetAddress addressOf(SocketAddress peer) {
    if (peer instanceof InetSocketAddress socket) {
      return socket.isUnresolved() ? literal(socket.getHostString()) : socket.getAddress();
    }
    return null;
  }

  /** Java takes a name in brackets for an IPv6 literal, and looks any other name up. */
  private static @Nullable InetAddress literal(String text) {
    String bare = text.replaceFirst("^\\[(.*)]$", "$1").replaceFirst("%.*", "");
    String ipv6 = IPV4.matcher(bare).matches() ? "::ffff:" + bare : bare;
    try {
      return ipv6.contains(":") && IPV6.matcher(ipv6).matches()
          ? InetAddress.getByName("[" + ipv6 + "]")
          : null;
    } catch (UnknownHostException malformed) {
      return null;
    }
  }

  /** The addresses that differ from {@code base} in no more than their last {@code hostBits}. */
  private record Network(InetAddress base, int hostBits) {
    static Network parse(String text) {
      Matcher parts = NETWORK.matcher(text.strip());
      InetAddress base = parts.matches() ? literal(parts.group(1)) : null;
      if (base != null) {
        int bits = base.getAddress().length * Byte.SIZE;
        int prefix = parts.group(2) == null ? bits : Integer.parseInt(parts.group(2));
        if (prefix <= bits) {
          return new Network(base, bits - prefix);
        }
      }
      throw new IllegalArgumentException(
          "a trusted proxy must look like 192.0.2.1, 10.0.0.0/8 or fd00::/8, but is: " + text);
    }

    boolean contains(InetAddress address) {
      byte[] ours = base.getAddress();
      byte[] theirs = address.getAddress();
      return ours.length == theirs.length
          && new BigInteger(1, ours).xor(new BigInteger(1, theirs)).bitLength() <= hostBits;
    }
  }
}
