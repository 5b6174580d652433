# Each invoice PDF that arrives by mail is saved and posted to an API. It needs two connections:
#   tickwork connection add office --url imaps://mail.example.com --username invoices@example.com
#   tickwork connection add billing --url https://billing.example.com/api
id: invoices
title: File the invoices that arrive by mail
retries: 3
triggers:
  - id: invoice-mail
    description: Invoice mails
    imap: {connection: office, query: "subject:invoice has:attachment"}
    filter: &pdfs >-
      attachments | selectattr("name", "endingwith", ".pdf") | list
      + attachments | selectattr("name", "endingwith", ".PDF") | list
steps:
  - save: {file: item, folder: received}
    for_each: *pdfs
  - http:
      url: /invoices
      connection: billing
      headers: {Idempotency-Key: "{{ run.key }}-{{ item.file }}"}
      form: {sender: "{{ from }}", subject: "{{ subject }}"}
      files: {document: item}
    for_each: *pdfs
