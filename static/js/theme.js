// A classic script that blocks rendering, so that a saved theme applies before the first paint.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
