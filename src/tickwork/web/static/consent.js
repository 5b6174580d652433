// Hands Google's answer to the server, by POST.

document.getElementById("consent").requestSubmit();
