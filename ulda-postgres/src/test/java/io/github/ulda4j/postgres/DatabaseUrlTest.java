package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://u:p@db:5433/ulda                    | db:5433/ulda     | u    | p
          '  PostgreSQL://u:p@db/ulda/ '                 | db/ulda          | u    | p
          JDBC:postgresql://db/ulda?user=u&password=p    | db/ulda          | u    | p
          jdbc:postgresql://u:p@db/ulda                  | db/ulda          | u    | p
          jdbc:postgresql:ulda                           | localhost/ulda   |      |
          postgres://u@db                                | db/              | u    |
          postgres://u@db/                               | db/              | u    |
          postgres://u%40x:p%2F%3F%25%C3%A9@db/my%20data | db/my+data       | u@x  | p/?%é
          postgres://u:a+b@c:d#e@db/ulda                 | db/ulda          | u    | a+b@c:d#e
          postgres://db/ulda?user=u@x&password=a+b=      | db/ulda          | u@x  | a+b=
          jdbc:postgresql://db/ulda?password=a+b         | db/ulda          |      | a b
          postgres://[::1]:5433,db/ulda                  | [::1]:5433,db/ulda |    |
          postgres:///?host=db&port=5433&dbname=ulda     | db:5433/ulda     |      |
          """)
  void urlsWorkAsPeopleTypeThem(String typed, String address, String user, String password) {
    DatabaseUrl url = DatabaseUrl.parse(typed);

    assertThat(url.jdbc()).isEqualTo("jdbc:postgresql://" + address);
    assertThat(url.properties().get("user")).isEqualTo(user);
    assertThat(url.properties().get("password")).isEqualTo(password);
  }

  @Test
  void parametersReachTheDriverUnderTheNamesItKnows() {
    DatabaseUrl url =
        DatabaseUrl.parse("postgres://db/x?SSLMode=require&connect_timeout=3&currentschema=a");

    assertThat(url.properties()).isEqualTo(Map.of("sslmode", "require", "connectTimeout", "3"));
    assertThat(url.searchPath()).isEqualTo("a");
    assertThat(DatabaseUrl.parse("postgres://db/x?schema=b").searchPath()).isEqualTo("b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "host=db password=hush",
        "mysql://u:hush@db/ulda",
        "postgres:/u:hush@db/ulda",
        "postgres://u:hush/ulda",
        "postgres://u:hush%zz@db/ulda",
        "postgres://u:12/hush@db/ulda",
        "postgres://u:12?hush@db/ulda",
        "postgres://u:hush@db:70000/ulda",
        "postgres://u:hush@d b/ulda",
        "postgres://u:hush@db/ulda/more",
        "jdbc:postgresql://db/ulda&password=hush",
        "jdbc:postgresql://db/ulda;password=hush",
        "jdbc:postgresql://db/ulda?password=hush%"
      })
  void aBadUrlIsRefusedWithoutBeingQuoted(String typed) {
    assertThat(Fixtures.failure(() -> DatabaseUrl.parse(typed)))
        .hasMessageStartingWith("the database URL is invalid: ")
        .hasMessageNotContaining("hush");
  }
}
