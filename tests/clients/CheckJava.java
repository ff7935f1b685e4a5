// Java's own HTTP client, with its defaults, against a server of the examples. Takes its URL.
// Over plain HTTP it offers `Upgrade: h2c`, and the server must still read the request's body.

import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;

public class CheckJava {
    static final String SETOSA = "[5.1,3.5,1.4,0.2]";
    static final String VIRGINICA = "[6.7,3.0,5.2,2.3]";
    static final HttpClient CLIENT = HttpClient.newHttpClient();
    static URI uri;

    public static void main(String[] args) throws Exception {
        uri = URI.create(args[0] + "/model/iris/predict");
        // The second round shows that each kind of request leaves the connection usable.
        for (int round = 0; round < 2; round++) {
            check("small", post(BodyPublishers.ofString(one(SETOSA))), "\"prediction\":\"setosa\"");
            check("large", post(BodyPublishers.ofString(pairs(20_000))), labels(20_000));
            check("streamed", post(ofUnknownLength(pairs(3_000))), labels(3_000));
            check(
                    "expectContinue",
                    post(BodyPublishers.ofString(one(VIRGINICA))).expectContinue(true),
                    "\"prediction\":\"virginica\"");
        }
    }

    static String one(String row) {
        return "{\"observation\":" + row + "}";
    }

    static String pairs(int count) {
        return "{\"observations\":" + repeated(SETOSA + "," + VIRGINICA, count) + "}";
    }

    static String labels(int pairs) {
        return "\"predictions\":" + repeated("\"setosa\",\"virginica\"", pairs);
    }

    static String repeated(String items, int count) {
        return "[" + String.join(",", Collections.nCopies(count, items)) + "]";
    }

    static BodyPublisher ofUnknownLength(String body) {
        byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
        return BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes));
    }

    static HttpRequest.Builder post(BodyPublisher body) {
        return HttpRequest.newBuilder(uri)
                .header("Content-Type", "application/json")
                .timeout(Duration.ofSeconds(30))
                .POST(body);
    }

    static void check(String name, HttpRequest.Builder request, String expected) throws Exception {
        HttpResponse<String> reply = CLIENT.send(request.build(), BodyHandlers.ofString());
        if (reply.statusCode() != 200 || !reply.body().contains(expected)) {
            throw new AssertionError(
                    String.format("%s: %d %.300s", name, reply.statusCode(), reply.body()));
        }
    }
}
